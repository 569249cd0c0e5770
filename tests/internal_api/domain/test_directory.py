"""Names, against the list of all 5,571 municipalities."""

import unicodedata
from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from internal_api.domain.aliases import FORMER_NAMES, NICKNAMES
from internal_api.domain.directory import Directory
from internal_api.domain.notices import Refusal
from internal_api.domain.places import BRASILIA, CAPITALS, LANDMARKS, Municipality
from tests.support.rest import reference


@pytest.fixture(scope="module")
def towns():
    rows = reference("municipios")
    return [Municipality(int(row["codigo_ibge"]), row["nome"], row["uf"]) for row in rows]


@pytest.fixture(scope="module")
def brazil(towns):
    return Directory(towns)


def unaccented(text):
    return unicodedata.normalize("NFD", text).encode("ascii", "ignore").decode()


def refusal(directory, text, uf=None):
    with pytest.raises(Refusal) as caught:
        directory.resolve(text, uf)
    candidates = caught.value.extra.get("candidates", [])
    return caught.value.code, [f"{town['name']}/{town['uf']}" for town in candidates]


def test_every_municipality_resolves_in_every_form(brazil, towns):
    assert len(towns) == 5571
    for town in towns:
        code, name, uf = town
        forms = [str(code), str(code)[:6], town.slug, f"{name}/{uf}", f"{name.upper()} ({uf})"]
        assert {brazil.resolve(form)[0] for form in forms} == {town}
        assert brazil.resolve(unaccented(name).lower(), uf)[0] == town


def test_a_name_alone_is_unique_or_a_capital_or_a_question(brazil, towns):
    by_name = defaultdict(list)
    for town in towns:
        by_name[town.name].append(town)
    assumed = set()
    for name, namesakes in by_name.items():
        if len(namesakes) == 1:
            assert brazil.resolve(name)[0] == namesakes[0]
        elif any(town.capital for town in namesakes):
            town, notes = brazil.resolve(name)
            assert town.capital and notes[0]["code"] == "capital_assumed"
            assert len(notes[0]["values"]["others"]) == len(namesakes) - 1
            assumed.add(name)
        else:
            code, candidates = refusal(brazil, name)
            assert code == "ambiguous_municipality"
            assert set(candidates) >= set(map(str, namesakes))
    assert sum(len(namesakes) > 1 for namesakes in by_name.values()) == 232
    assert assumed == {"Belém", "Campo Grande", "Boa Vista", "Palmas", "Rio Branco"}


def test_names_that_differ_by_an_accent_are_never_confused_in_silence(brazil, towns):
    spellings = defaultdict(set)
    for town in towns:
        spellings[unaccented(town.name)].add(town.name)
    pairs = [plain for plain, names in spellings.items() if len(names) > 1]
    assert len(pairs) == 8
    for plain in pairs:
        assert refusal(brazil, plain.lower())[0] == "ambiguous_municipality"


@pytest.mark.parametrize(
    ("text", "uf", "expected", "note"),
    [
        ("  FLORIANÓPOLIS ", None, "Florianópolis/SC", None),
        ("Floriano\u0301polis", None, "Florianópolis/SC", None),
        ("\ufeffsão\u00a0paulo", None, "São Paulo/SP", None),
        ("belem", None, "Belém/PA", "capital_assumed"),
        ("Belém", "PB", "Belém/PB", None),
        ("Belém - PB", None, "Belém/PB", None),
        ("Belém, Paraíba", None, "Belém/PB", None),
        ("belem_pb", "PB", "Belém/PB", None),
        ("Belém do Pará", None, "Belém/PA", None),
        ("Sento Sé", None, "Sento Sé/BA", None),
        ("sento-se", None, "Sento Sé/BA", None),
        ("Conceição do Pará", None, "Conceição do Pará/MG", None),
        ("ipirá", None, "Ipirá/BA", None),
        ("Ipira", None, "Ipira/SC", "spelling_assumed"),
        ("ipira", "BA", "Ipirá/BA", None),
        ("Monte Negro", None, "Monte Negro/RO", None),
        ("montenegro", None, "Montenegro/RS", None),
        ("Saúde", None, "Saúde/BA", None),
        ("Paraná", None, "Paraná/RN", "named_like_state"),
        ("Goiás", None, "Goiás/GO", "named_like_state"),
        ("Rio de Janeiro", None, "Rio de Janeiro/RJ", None),
        ("POA", None, "Porto Alegre/RS", "spelling_assumed"),
        ("poa", "RS", "Porto Alegre/RS", None),
        ("Poá", None, "Poá/SP", None),
        ("POÁ", None, "Poá/SP", None),
        ("POA", "SP", "Poá/SP", None),
        ("Abreu e Lima", None, "Abreu e Lima/PE", None),
        ("Não Me Toque", None, "Não-Me-Toque/RS", None),
        ("Santa Bárbara d’Oeste", None, "Santa Bárbara d'Oeste/SP", None),
        ("Santa Barbara D´Oeste", None, "Santa Bárbara d'Oeste/SP", None),
        ("santa-barbara-doeste-sp", None, "Santa Bárbara d'Oeste/SP", None),
        ("floripa", None, "Florianópolis/SC", None),
        ("beaga", None, "Belo Horizonte/MG", None),
        ("Embu", None, "Embu das Artes/SP", "former_name"),
        ("Santarém", None, "Santarém/PA", None),
        ("Santarém", "PB", "Joca Claudino/PB", "former_name"),
    ],
)
def test_resolves(brazil, text, uf, expected, note):
    town, notes = brazil.resolve(text, uf)
    assert (str(town), [item["code"] for item in notes]) == (expected, [note] if note else [])


@pytest.mark.parametrize(
    ("text", "uf", "first_candidate"),
    [
        ("Florianopolos", None, "Florianópolis/SC"),
        ("Curitba", None, "Curitiba/PR"),
        ("Curitiba", "SP", "Curitiba/PR"),
        ("4205407", "PR", "Florianópolis/SC"),
        ("4205400", None, "Florianópolis/SC"),
        ("Montenegro", "RO", "Monte Negro/RO"),
        ("Santa Barbara do Oeste", None, "Santa Bárbara d'Oeste/SP"),
        ("Porto", "RS", None),
        ("Santa Catarina", None, "Florianópolis/SC"),
    ],
)
def test_a_near_miss_is_suggested_and_never_substituted(brazil, text, uf, first_candidate):
    code, candidates = refusal(brazil, text, uf)
    assert code == "unknown_municipality"
    assert candidates[0] == first_candidate if first_candidate else "Porto Alegre/RS" in candidates


@pytest.mark.parametrize("text", ["Gotham City", "9999999", "Xyzzy", "Buenos Aires/SC/PR/RS/SP/RJ"])
def test_a_name_like_no_other_has_no_candidates(brazil, text):
    assert refusal(brazil, text) == ("unknown_municipality", [])


@pytest.mark.parametrize("text", ["poa", "Bom Jesus", "São Caetano"])
def test_asks(brazil, text):
    assert refusal(brazil, text)[0] == "ambiguous_municipality"


@pytest.mark.parametrize(
    ("text", "uf"), [("", None), ("/-", None), ("42", None), ("-4205407", None), ("Belém/PA", "PB")]
)
def test_malformed(brazil, text, uf):
    assert refusal(brazil, text, uf)[0] == "invalid_request"


def test_an_accent_keeps_a_nickname_from_standing_in_for_a_town_that_is_not_listed():
    capitals = Directory([])
    assert capitals.resolve("poa")[0].name == "Porto Alegre"
    assert refusal(capitals, "Poá")[0] == "unknown_municipality"


def test_an_older_list_answers_to_the_newer_name():
    older = Directory([Municipality(3515004, "Embu", "SP")])
    assert older.resolve("Embu das Artes")[0].ibge_code == 3515004


def test_built_in_places_and_aliases_are_real(brazil, towns):
    assert set(LANDMARKS) <= set(towns)
    seats = {int(row["codigo_ibge"]) for row in reference("municipios") if row["capital"] == "1"}
    assert seats == CAPITALS | {BRASILIA}
    for alias, targets in (NICKNAMES | FORMER_NAMES).items():
        for target in targets.split("; "):
            name, uf = target.split("/")
            assert brazil.resolve(alias, uf)[0] == brazil.resolve(name, uf)[0]


def test_ibges_former_names_lead_to_their_municipality(brazil):
    for row in reference("nomes_antigos"):
        name, uf = row["nome_anterior_ou_variante"], row["uf"]
        assert brazil.resolve(name, uf)[0].ibge_code == int(row["codigo_ibge"]), name


@given(st.text(max_size=40) | st.text("Beélm/-( )PA'.,0\0", max_size=12))
def test_any_text_resolves_or_is_refused(brazil, text):
    try:
        town, _ = brazil.resolve(text)
    except Refusal as refused:
        assert refused.detail.isprintable()
    else:
        assert brazil.towns[town.ibge_code] == town
