"""A chat's store, on a disk that fills up."""

import pytest
from langchain_core.messages import HumanMessage

from agent.conversations import open_conversations
from govlab_common.errors import GovlabError
from tests.support.connecting import full_disk
from tests.support.processes import LAB_QUESTION, run


def test_a_follow_up_sees_a_question_that_could_not_be_saved(home, caplog):
    with open_conversations(home) as chats:
        chats.add("c", [HumanMessage("Recife")])
        with full_disk(room=0):
            chats.add("c", [HumanMessage("Natal")])
        chats.add("c", [HumanMessage("e em 2023?")])
        asked = [message.text for message in chats.recent_messages("c")]
    assert asked == ["Recife", "Natal", "e em 2023?"]
    assert "was not saved" in caplog.text


@pytest.mark.parametrize("room", [0, 5000])
def test_a_first_chat_goes_on_unsaved_and_the_next_is_saved(home, caplog, room):
    with full_disk(room), open_conversations(home) as chats:
        chats.add("first", [HumanMessage("Recife")])
        assert [message.text for message in chats.recent_messages("first")] == ["Recife"]
    assert "will not be saved" in caplog.text
    with open_conversations(home) as chats:
        chats.add("next", [HumanMessage("Natal")])
    with open_conversations(home) as chats:
        assert chats.latest_first() == ["next"]


def test_a_damaged_store_is_not_taken_for_a_full_disk(home):
    (home / "conversations.sqlite").write_text("not a database" * 100)
    with pytest.raises(GovlabError, match="not a database"), open_conversations(home):
        pass


def test_a_home_that_cannot_be_made_costs_only_what_is_stored(home):
    (home / "file").touch()
    nowhere = {"GOVLAB_HOME": home / "file" / "home"}
    chat = run("govlab", "chat", stdin=f"{LAB_QUESTION}\ne em 2023?\n", **nowhere)
    assert "R$ 991,60" in chat.stdout and "Em 2023, Florianópolis" in chat.stdout
    assert "will not be saved" in chat.stderr and "cannot write the trace" in chat.stderr
    assert "Set GOVLAB_HOME" in run("govlab", "doctor", **nowhere).stdout
