"""A chat's store, on a disk that fills up."""

from langchain_core.messages import HumanMessage

from agent.conversations import open_conversations
from tests.support.connecting import full_disk


def test_a_follow_up_sees_a_question_that_could_not_be_saved(home, caplog):
    with open_conversations(home) as chats:
        chats.add("c", [HumanMessage("Recife")])
        with full_disk(room=0):
            chats.add("c", [HumanMessage("Natal")])
        chats.add("c", [HumanMessage("e em 2023?")])
        asked = [message.text for message in chats.recent_messages("c")]
    assert asked == ["Recife", "Natal", "e em 2023?"]
    assert "was not saved" in caplog.text
