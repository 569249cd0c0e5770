# Your own LangChain @tool functions and middleware. govlab imports and runs what is listed here.
version: 1

tools:
  # - use: my_tools.py:word_count   # a file in this folder, or package.module:name
  #   always: false                 # offer it only through a skill's allowed-tools

middleware:
  # - use: mine.py:ClosedYearsOnly  # see docs/architecture.md
