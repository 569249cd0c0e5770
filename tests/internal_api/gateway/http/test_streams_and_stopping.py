import resource
import signal
import socket
from contextlib import ExitStack, closing

import psutil
import pytest

from benchmarks.wire import LEGACY, MODERN, SSE, Http
from tests.support.processes import running_server, wait_until
from tests.support.serving import (
    LAB_AMOUNT,
    LAB_ARGUMENTS,
    LAB_CALL,
    TRANSPORTS,
    amount,
    bearer,
    fetch,
    held_server,
    log_lines,
    metric,
    problem,
    session,
)


def listens(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", server.port)) == 0


def complaints(server):
    return [line for line in log_lines(server) if line["level"] != "info"]


def hold_a_call_on_each_transport(stack, server):
    clients = [stack.enter_context(session(server, transport)) for transport in TRANSPORTS]
    for client in clients:
        client.start("tools/call", LAB_CALL)
    wait_until(lambda: len(list(server.home.glob("held-*"))) == len(clients), "the calls")
    return clients


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_shutdown_lets_calls_finish_and_ends_streams_cleanly(home, stop):
    patient = "serving.DRAIN_SECONDS = serving.SHUTDOWN_SECONDS = 60"
    with held_server(home, patient) as server, ExitStack() as stack:
        idle = stack.enter_context(session(server, SSE))
        clients = hold_a_call_on_each_transport(stack, server)
        server.process.send_signal(stop)
        wait_until(lambda: not listens(server), "the port to close")
        (home / "release").touch()
        assert [amount(client.result()) for client in clients] == [LAB_AMOUNT] * 3
        assert list(idle.events) == list(clients[-1].events) == []
        assert server.process.wait(30) == (0 if stop == signal.SIGTERM else 130)
    assert complaints(server) == []


def test_a_call_that_outlasts_the_shutdown_gets_an_error_and_not_silence(home):
    hasty = "serving.DRAIN_SECONDS, serving.SHUTDOWN_SECONDS = 0.2, 60"
    with held_server(home, hasty) as server, ExitStack() as stack:
        clients = hold_a_call_on_each_transport(stack, server)
        server.process.terminate()
        assert [problem(client.result())["status"] for client in clients] == [504] * 3
        assert server.process.wait(30) == 0
    assert complaints(server) == []


def test_clients_that_leave_during_a_call_disturb_nothing(home):
    with held_server(home) as server:
        with ExitStack() as stack:
            hold_a_call_on_each_transport(stack, server)
        wait_until(lambda: metric(server, "govlab_sse_streams") == 0, "the stream to end")
        (home / "release").touch()
        with session(server, SSE) as client:
            assert amount(client.call("get_budget", **LAB_ARGUMENTS)) == LAB_AMOUNT
    assert complaints(server) == []


def test_a_client_that_calls_and_never_reads_loses_its_stream(home):
    (home / "release").touch()
    with held_server(home, "streams.STALLED_SECONDS = 0.2") as server, session(server, SSE) as deaf:

        def refused():
            for _ in range(20):
                # The reply repeats the id, so a long one soon fills the socket's buffers.
                deaf.post({"jsonrpc": "2.0", "id": "x" * 200_000, "method": "ping"}, {})
                status, _ = deaf.http.reply()
            return status == 404

        wait_until(refused, "the stream to be dropped")
        wait_until(lambda: metric(server, "govlab_sse_streams") == 0, "the count to fall")


def test_a_thousand_dropped_streams_leave_nothing_and_one_more_is_refused(home):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 10_240), hard))
    with running_server(home, GOVLAB_MAX_STREAMS=1000) as server:
        process, authorization = psutil.Process(server.process.pid), bearer(server)
        files, memory = process.num_fds(), [process.memory_info().rss]
        for _ in range(3):
            with ExitStack() as stack:
                for _ in range(1000):
                    stream = stack.enter_context(closing(Http(server.port, authorization)))
                    stream.send("GET", "/mcp", {})
                    assert stream.head()[0] == 200
                messages = next(stream.events()).decode()
                refused = fetch(server, "/analysis/mcp", headers=authorization)
                assert refused.status == 503
                assert "limit of 1000 open streams" in refused.json["detail"]
                with session(server, MODERN) as client:
                    assert amount(client.call("get_budget", **LAB_ARGUMENTS)) == LAB_AMOUNT
            wait_until(lambda: metric(server, "govlab_sse_streams") == 0, "the streams to end")
            wait_until(lambda: process.num_fds() <= files, "the sockets to close")
            memory.append(process.memory_info().rss)
        as_json = authorization | {"Content-Type": "application/json"}
        assert fetch(server, messages, "POST", b"{}", as_json).status == 404
    # The allocator may keep what the first thousand took. A leak would take as much again.
    assert memory[3] - memory[1] < 10 * 2**20
    assert complaints(server) == []


def test_several_workers_refuse_sse_serve_the_rest_and_die_with_their_supervisor(home):
    with running_server(home, "--workers", 2, GOVLAB_RATE_LIMIT=0, TMPDIR=home) as server:

        def workers(count):
            pids = [line["pid"] for line in log_lines(server) if "pid" in line]
            return len(pids) == count and [psutil.Process(pid) for pid in pids[-2:]]

        first, second = wait_until(lambda: workers(2), "both workers")
        refused = fetch(server, "/mcp", headers=bearer(server))
        assert refused.status == 405
        assert "transport: http" in refused.json["detail"]
        # Stop each worker in turn, so that the other must answer.
        for stopped, transport in [(first, MODERN), (second, LEGACY)]:
            stopped.suspend()
            try:
                with session(server, transport) as client:
                    assert amount(client.call("get_budget", **LAB_ARGUMENTS)) == LAB_AMOUNT
            finally:
                stopped.resume()
        assert metric(server, 'govlab_tool_calls_total{status="200",tool="get_budget"}') == 2
        first.kill()
        wait_until(lambda: workers(3), "a new worker", seconds=120)
        server.process.kill()
        wait_until(lambda: not listens(server), "the orphans to stop")
