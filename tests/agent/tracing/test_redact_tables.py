"""A secret under a column's title is hidden, and the rest of the table stays."""

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.tracing.redact import Redactor
from govlab_common.known_secrets import MASK

STRICT = Redactor()
at_both_levels = pytest.mark.parametrize("redactor", [STRICT, STRICT.for_model])


def with_and_without(marked):
    """«Secrets» are marked."""
    parts = marked.replace("»", "«").split("«")
    return "".join(parts), "".join(MASK if n % 2 else part for n, part in enumerate(parts))


@at_both_levels
@pytest.mark.parametrize(
    "marked",
    [
        "id,password,total\n1,«correct horse»,10.50\n2,,3\n\n3,«x»,4\nDone.",
        '\ufeff"Senha";"Nome"\r\n"«a;b»";"Ana; a outra"\r\n',
        "Usuários;;\nnome;senha;uf\nana;«abc»;SC",
        "id\tapi_key\n1\t«abc»\n2\t«def»",
        "count(*),Valor total (R$),@id,Nova senha\n1,2,3,«abc»",
        "Found 2 users, newest first\nid,password\n1,«abc»",
        "id,token,made\n1,«abc»,2024-01-01T10:30:00",
        "uf,n\nSC,1\n\nid,token\n1,«abc»\n\nsenha,id\n«def»,2",
        "id,password\n1,«secret»\n2,«password»\n3,«abc»",
        "user, token\nana, «abc»",
        "password\n«abc»\n«def»\nTwo rows came.",
        "id,db_pass,uf\n1,«a»,«b»,SC",
        "1:id,password\n2:7,«abc»\n[truncated: go on with start_line=3.]",
        "     1\ttoken,id\n     2\t«abc»,7",
        "Found:\n| user | **API key** |\n|:--|--:|\n| ana | `«a\\|b»` |\n\n| uf | n |\n| SC | 1 |",
        " id  | password\n-----+---------\n 12  | «abc»",
        "uf;valor;senha\nSC;1,50;«abc»",
        "uf\ttoken\nSC\t«abc»",
        "| token |\n| --- |\n| «abc» |",
        " id | password\n----+---------\n  1 | «abc»\n(1 row)",
        "+----+-------+\n| id | token |\n+----+-------+\n|  1 | «abc» |\n|  2 | NULL  |\n+----+",
        "┌────┬───────┐\n│ id │ token │\n├────┼───────┤\n│ 1  │ «abc» │\n└────┴───────┘",
        "NAME   ACCESS TOKEN   AGE\nana    «abc»            3d",
        "NAME   NOTE   TOKEN\nana           «abc»",
        "  user  password\n0  ana     «a b c»",
        "| field | value |\n|---|---|\n| user | ana |\n| password | «hunter22» |\n| uf | SC |",
        "-[ RECORD 1 ]---\npassword | «hunter22»\nuser     | ana",
        '{"columns": ["id", "password"], "rows": [[1, "«abc»"], [2, null]]}',
        '{"data": [["«abc»", 1.5]], "fields": [{"name": "token"}, {"name": "n"}]}',
        '{"values": [["Nome", "Senha"], ["Ana", "«abc»"]]}',
        'Ran.\n```json\n{"columns": ["id", "token"], "rows": [[1, "«abc»"]]}\n```\n[1 row]',
        '[["id", "token"], [1, "«abc»"]]\n[["senha", "n", "m"], ["«abc»", 1, 2]]',
        '{"csv": "id,token\\n1,«abc»"}',
        '[["X-Api-Key","«A1»"],["Accept","text/csv"]]',
    ],
)
def test_only_the_secrets_of_a_table_are_hidden(redactor, marked):
    text, expected = with_and_without(marked)
    assert redactor.text(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "field,type\npassword,varchar(255)\nemail,text",
        "| name | meaning |\n|---|---|\n| token | The token to use |\n| url | Where |",
        "page,next_page_token\n1,abc",
        "model,authorization\na,1500.25",
        "órgão;authorization\na;1.500,25",
        "suite,pass,fail\nunit,12,3",
        "test_a,pass\ntest_b,fail",
        "user,password\nana,${DB_PASSWORD}",
        "Token\n-----\nAsk for one first.",
        "id\npassword\nemail",
        "def login(user, password):\n    return user, other",
        "run(\n    set_credentials,\n    user,\n)",
        'file.write_text("secret", encoding="utf-8")',
        "Options:\n  user    Who\n  token   Their key\n  host    Where",
        "Send the user, the host and, if you have one, the token\nThen wait, look, and, go",
    ],
)
def test_what_only_speaks_of_a_secret_stays(text):
    assert STRICT.for_model.text(text) == text


CELL = st.text('ab ç1,;"\n|', max_size=6)


@at_both_levels
@given(
    st.lists(st.tuples(CELL, CELL, CELL), max_size=4), st.sampled_from(",;\t"), st.integers(0, 2)
)
def test_no_csv_keeps_its_secret_column(redactor, rows, sign, at):
    def with_secret(others, secret):
        return [*others[:at], secret, *others[at:2]]

    table = [with_secret(("id", "note"), "password")]
    table += [with_secret(row, f"{row[2]}tell{row[2]}tale") for row in rows]
    csv.writer(file := io.StringIO(), delimiter=sign).writerows(table)
    for text in (file.getvalue(), json.dumps(table)):
        hidden = redactor.text(text)
        assert "tell" not in hidden and "tale" not in hidden
        assert hidden.count("\n") == text.count("\n")
