ARG BASE=python:3.13-slim

FROM ${BASE} AS build
WORKDIR /source
RUN python3 -m venv /opt/uv && /opt/uv/bin/pip install --no-cache-dir "uv>=0.9,<1"
COPY pyproject.toml uv.lock README.md LICENSE ./
COPY sbistream sbistream
COPY --chmod=755 deploy/with-kernels /opt/sbistream/with-kernels
# Bytecode is tied to each file's exact time, and image layers round times, so they are made whole.
RUN UV_PROJECT_ENVIRONMENT=/opt/sbistream/venv /opt/uv/bin/uv sync --frozen --no-dev --no-editable \
        --no-cache --no-compile-bytecode \
    && find /opt/sbistream/venv -name '*.py' -exec touch -d @1000000000 {} + \
    && /opt/sbistream/venv/bin/python -m compileall -q /opt/sbistream/venv/lib \
    && mkdir /opt/sbistream/kernels \
    && /opt/sbistream/with-kernels /opt/sbistream/venv/bin/python -P -m sbistream.daemon.warmup \
    && cp -R /tmp/kernels/. /opt/sbistream/kernels \
    && chmod -R a+rX /opt/sbistream

FROM ${BASE}
COPY --from=build /opt/sbistream /opt/sbistream
RUN install -d -o 10001 -g 10001 -m 700 /var/lib/sbistream
ENV PATH=/opt/sbistream/venv/bin:$PATH
USER 10001:10001
EXPOSE 5555 9108
HEALTHCHECK --interval=15s --timeout=5s --start-period=20s \
    CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:9108/healthz', timeout=4)"]
ENTRYPOINT ["/opt/sbistream/with-kernels", "sbistream"]
CMD ["run", "/etc/sbistream/config.yaml"]
