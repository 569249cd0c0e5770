import logging

from agent.logs import logging_to_stderr
from agent.tracing.redact import load_redactor


def test_a_line_that_many_calls_log_at_once_is_printed_once(capsys, tmp_path):
    with logging_to_stderr(load_redactor(tmp_path)):
        for tool in ["budget", "population"] * 25:
            logging.getLogger("govlab").info("%s: HTTP 429", tool)
    assert capsys.readouterr().err == "budget: HTTP 429\npopulation: HTTP 429\n"
