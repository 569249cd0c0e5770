"""What money was spent on: one account, or the several that an everyday word stands for."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from internal_api.domain.functions import INTRA, TOTAL, account_name, find_account, function_of
from internal_api.domain.notices import Note, note
from internal_api.domain.spelling import fold


class Subject(NamedTuple):
    code: str
    name: str
    accounts: tuple[str, ...]  # none is part of another


_BASIC_EDUCATION = Subject(
    "educacao_basica",
    "Educação básica",
    ("12.361", "12.362", "12.365", "12.366", "12.367", "12.368"),
)
_PUBLIC_TRANSPORT = Subject("transporte_publico", "Transporte público", ("15.453",))
_GROUPS = {
    _BASIC_EDUCATION: ("ensino básico", "basic education"),
    _PUBLIC_TRANSPORT: ("transporte coletivo", "transporte urbano", "public transport"),
    Subject("mobilidade", "Mobilidade urbana", ("15.453", "26")): (),
    Subject("servico_da_divida", "Serviço da dívida", ("28.843", "28.844")): (),
    Subject("total_com_intra", "Total com intraorçamentárias", (TOTAL, INTRA)): (),
    Subject(INTRA, account_name(INTRA), (INTRA,)): ("intraorçamentárias",),
}
_BY_NAME = {
    fold(name): group
    for group, other_names in _GROUPS.items()
    for name in (group.code, group.name, *other_names)
}
# Where else municipalities file what an account's name promises.
_RELATED = {
    "12.368": _BASIC_EDUCATION.accounts[:-1],
    "15.453": ("26",),
    "24": ("04.131",),
    "26": _PUBLIC_TRANSPORT.accounts,
}


def find_subject(text: str) -> Subject:
    """Raises Refusal."""
    return _BY_NAME.get(fold(text)) or single(find_account(text))


def single(account: str) -> Subject:
    return Subject(account, account_name(account), (account,))


def combined(subjects: Sequence[Subject]) -> Subject:
    """Their accounts together, with no money counted twice."""
    if len(subjects) == 1:
        return subjects[0]
    accounts = dict.fromkeys(account for subject in subjects for account in subject.accounts)
    if TOTAL in accounts:
        outermost = [account for account in accounts if account in (TOTAL, INTRA)]
    else:
        outermost = [account for account in accounts if function_of(account) not in accounts]
    return Subject("combined", " + ".join(subject.name for subject in subjects), tuple(outermost))


def subject_notes(subjects: Sequence[Subject]) -> list[Note]:
    """Which accounts a word was taken for, and which others may hold the same spending."""
    notes = []
    asked = {account for subject in subjects for account in subject.accounts}
    for subject in subjects:
        if subject.accounts != (subject.code,):
            text = f"{subject.name} is taken as {_spelt(subject.accounts)}."
            accounts = _listed(subject.accounts)
            values = {"group": subject.code, "name": subject.name, "accounts": accounts}
            notes.append(note("account_group", text, **values))
        for account in subject.accounts:
            if others := [code for code in _RELATED.get(account, ()) if code not in asked]:
                text = f"Such spending is also filed under {_spelt(others)}, not counted here."
                notes.append(
                    note("related_account", text, function=account, accounts=_listed(others))
                )
    return notes


def _spelt(accounts: Iterable[str]) -> str:
    return ", ".join(f"{code} ({account_name(code)})" for code in accounts)


def _listed(accounts: Iterable[str]) -> list[dict[str, str]]:
    return [{"code": code, "name": account_name(code)} for code in accounts]
