# One image holds both programs: it serves by default, and `govlab` is the agent.
# BASE must have Python 3.11 or newer, with venv.
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
RUN python3 -m venv /opt/uv && /opt/uv/bin/pip install --no-cache-dir uv
ENV PATH=/opt/uv/bin:$PATH \
    UV_PROJECT_ENVIRONMENT=/opt/govlab \
    UV_PYTHON_DOWNLOADS=never \
    UV_NO_CACHE=1
WORKDIR /source
# The dependencies have a layer of their own, which an edit to the code leaves cached.
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --all-extras --no-install-project
COPY . .
RUN uv sync --frozen --no-dev --all-extras --no-editable

FROM ${BASE}
RUN apt-get update \
    && apt-get install -y --no-install-recommends ripgrep \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home govlab \
    && install -d -o govlab -g govlab -m 700 /data
COPY --from=build /opt/govlab /opt/govlab
ENV PATH=/opt/govlab/bin:$PATH \
    GOVLAB_HOME=/data \
    GOVLAB_HOST=0.0.0.0
USER 10001
WORKDIR /home/govlab
VOLUME /data
EXPOSE 8765
CMD ["govlab-api", "serve"]
