from string import Formatter

from agent.review.phrases import say


def test_every_phrase_has_both_languages_with_the_same_fields():
    for key, templates in say.templates.items():
        fields = {
            language: {name for _, name, _, _ in Formatter().parse(template) if name}
            for language, template in templates.items()
        }
        assert fields.keys() == {"en", "pt"}, key
        assert fields["en"] == fields["pt"], key


def test_a_count_is_written_in_its_language():
    assert say("count.runs", count=1).text() == "1 run"
    assert say("count.runs", count=1200).text("pt") == "1.200 execuções"
