# Each finding is its evidence, or a list of its evidence and its remedy.
labels:
  title: Lab marks
  submission: Submission
  score: Score
  out_of: Out of
  result: Result
  flags: Flags
  feedback: Feedback
  pass: pass
  fail: fail
  not_checked: not checked
  legend: "1-7 the lab's steps, B bonus, H hygiene. ✓ pass, ✗ fail, ? not checked."
  api: 1. FastAPI service
  mcp: 2. MCP server on SSE
  tools: 3. Tool list
  config: 4. OAuth entry
  boot: 5. Boot line
  skill: 6. Skill
  trace: 7. Question and trace
  bonus: "Bonus: rate limit"
  hygiene: Hygiene

findings:
  submission.absent: ["There is no such folder or zip.", "Check the path."]
  submission.empty: ["It holds no files.", "Hand in the repository and the trace."]
  submission.several: ["It holds several submissions.", "Unpack it, and grade each of them."]
  submission.not_zip:
    - It is not a zip that can be read.
    - Hand in a folder, or an ordinary zip with no password.
  submission.too_large:
    - It is over the limit of {files} files or {mb} MB.
    - Leave out data sets and build products.
  submission.too_slow:
    - Checking it took over {seconds} s.
    - Hand in only the traces that the lab asks for.
  submission.unforeseen: ["It could not be graded ({cause}).", "Look at it by hand."]
  source.unparsed:
    - "{place} cannot be parsed by the grader's Python."
    - Correct its syntax, or grade with a Python as new as the learner's.

  api.route: GET {route} at {place}.
  api.data: Its data is {path}.
  api.no_fastapi: ["No Python file imports fastapi.", "Write the service with FastAPI."]
  api.no_route:
    - No GET route like {route} is declared.
    - Declare GET /budget/{{municipio}}/{{year}} and GET /population/{{municipio}}.
  api.no_data:
    - No JSON file that the code names was handed in.
    - Keep the mock figures in a JSON file, and hand it in.
  api.bad_data: ["{path} is not valid JSON, or lacks Florianópolis.", "Correct that file."]

  mcp.sse: The SSE transport is set up at {place}.
  mcp.no_server:
    - No Python file builds an MCP server.
    - Expose the two routes as tools, with the mcp SDK or fastmcp.
  mcp.no_sse:
    - "{path} builds an MCP server, but nothing serves it on SSE."
    - Serve it with sse_app(), or run(transport="sse").
  mcp.lost_module: ["{path} imports {module}, which was not handed in.", "Add that file."]

  tools.listed: "{where} lists {count} tools: {names}."
  tools.too_few: ["{where} lists {count} of the two tools.", "Register one tool for each route."]
  tools.no_url:
    - No server was given, and no saved tool list was handed in.
    - Grade with --url, or hand in `curl http://localhost:8765/mcp/tools > tools.json`.

  config.entry: "{path} has internal-api, with client_credentials."
  config.absent:
    - There is no config/mcp.yaml or extensions_config.json.
    - Add one, with an internal-api entry.
  config.unreadable: ["{cause}", "Correct {place}."]
  config.no_entry: ["{path} has no internal-api entry.", "Add a server of that name."]
  config.disabled: ["{path} turns internal-api or its OAuth off.", "Set enabled to true."]
  config.no_url:
    - In {path}, internal-api is not a server reached by URL.
    - Give it the http-sse transport and url http://localhost:8765/mcp.
  config.no_oauth:
    - In {path}, internal-api has no oauth section.
    - Add one with grant_type client_credentials, client_id and client_secret.
  config.wrong_grant:
    - In {path}, the grant is not client_credentials.
    - Set grant_type to client_credentials.
  config.no_credentials:
    - In {path}, oauth lacks client_id or client_secret.
    - Give both, the secret as a variable.

  boot.line: '{where} holds "mcp client connected: internal-api ({count} tools)".'
  boot.registered: "{where} records that internal-api connected at boot, with {count} tools."
  boot.too_few:
    - In {where}, internal-api connected with {count} of the two tools.
    - Register both, restart the harness and save its log again.
  boot.no_line:
    - '{where} lacks "mcp client connected: internal-api (2 tools)".'
    - Start the server before the harness, and save the log again.
  boot.no_log:
    - No log of the harness was handed in, and no trace records its boot.
    - Hand in the harness's log as boot.log.

  skill.tools: "{path} points at {names}."
  skill.absent: ["There is no SKILL.md.", "Write skills/brazilian-gov-research/SKILL.md."]
  skill.other: ["The trace activates {name}, which was not handed in.", "Add its SKILL.md."]
  skill.malformed:
    - "{path} has no readable front matter with a name and a description."
    - Put both between two --- lines, and quote any value that holds a colon.
  skill.no_tools:
    - "{path} does not point at the server's two tools ({names})."
    - Name both in its text, and in allowed-tools if it has that list.

  trace.whole: "{path}: {skill} {budget} {population} {combination}"
  trace.absent:
    - No trace was handed in.
    - Add govlab's trace file, or the runs exported from LangSmith as JSON. A link is not followed.
  trace.unreadable: ["{cause}", "Export {path} again, and hand it in unedited."]
  trace.incomplete: ["The trace is incomplete. {detail}", "Ask again, and let it finish."]
  trace.inconsistent:
    - The trace disagrees with itself. {detail}
    - Export all of its runs, unedited. `govlab trace verify` lists the faults.
  trace.wrong_answer:
    - The answer does not follow from the trace's own tool results. {detail}
    - Ask again, and hand the trace in unedited. `govlab trace verify` lists the faults.
  trace.answer_edited:
    - The run with the question and the answer was changed after it was recorded.
    - Ask again, and hand the trace in unedited.
  trace.no_skill:
    - The trace shows no skill being activated.
    - Have the agent load the skill in a traced step.
  trace.no_budget:
    - No call in the trace returned a budget.
    - Let the agent call the budget tool, and export the child runs too.
  trace.no_population:
    - No call in the trace returned a population.
    - Let the agent call the population tool, and export the child runs too.
  trace.no_combination:
    - The answer does not divide the spending by the population.
    - Have the skill ask for the figure per inhabitant.
  trace.other_question:
    - Neither the question nor the answer mentions {word}.
    - Ask the lab's question.

  bonus.survived: "{path} shows a 429, and an answer after it."
  bonus.limiter: The limiter is in {path}.
  bonus.no_limiter:
    - The server's code has no rate limit.
    - Allow 10 requests a second, and answer the rest with 429 and Retry-After.
  bonus.not_survived:
    - "{path} shows a 429, and no answer after it."
    - Wait for Retry-After, then call again.
  bonus.no_429:
    - No sound trace shows a 429.
    - Ask while the limit is being hit, and hand in that trace too.

  secrets.none: No real secret in {count} files.
  secrets.found:
    - "{place} holds what looks like a real secret."
    - Revoke it, remove it from the files and their history, and use a variable.
  secrets.in_trace:
    - "{path} holds a token, a key or a password."
    - Revoke it, and keep credentials out of what is traced.
  secrets.unread:
    - "{path} is damaged or over {mb} MB, so it was not searched whole."
    - Leave it out.
  scope.least: The scope is {scope}.
  scope.none: No scope is asked for beyond the server's default.
  scope.broad: ["The scope {scope} is more than reading needs.", "Ask for gov:read alone."]
  scope.unknown:
    - The scope cannot be read from the configuration.
    - Write it out in the internal-api entry.

  live.down: ["Nothing answers at {url}.", "Start the server, or correct --url."]
  live.token: POST {path} issued a token.
  live.no_token:
    - POST {path} refused the entry's client.
    - Use the same client_id and client_secret on both sides.
  live.closed:
    - GET {path} answered {status}, so it could not be checked.
    - Run the server with the credentials that its configuration gives, and with no other load.
  live.no_list: ["GET {path} gave no list (status {status}).", "Serve the tool list there."]
  live.sse: GET {path} opened an SSE session.
  live.no_sse: ["GET {path} opened no SSE session (status {status}).", "Serve MCP over SSE there."]
  live.route_fails: ["GET {route} answered {status}.", "Look at the server's log."]
  live.limited: "{refused} of {count} requests at once got 429."
  live.unlimited:
    - "{count} requests at once got no 429."
    - Allow 10 requests a second, and answer the rest with 429 and Retry-After.
  live.too_slow:
    - The server took too long over {count} requests for a limit to show.
    - Grade again on a quieter machine.
  live.no_route:
    - Neither REST route answers at --url, so the limit was not tried.
    - Grade without --url to judge it from the code and the trace.

  flag.duplicate: The same trace was handed in by {names}.
  flag.sample: The only trace is {path}, the workspace's own sample.
  flag.edited: "{path} was edited after it was recorded."
