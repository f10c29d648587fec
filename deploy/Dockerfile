# Built from the top of the checkout: docker build -f deploy/Dockerfile .
FROM python:3.11.14-slim-bookworm AS build
RUN apt-get update && apt-get install --yes --no-install-recommends build-essential
RUN python -m venv /opt/telluria
WORKDIR /source
COPY requirements.lock ./
RUN /opt/telluria/bin/pip install --no-cache-dir --requirement requirements.lock
COPY pyproject.toml README.md ./
COPY alerts alerts
COPY ingest ingest
COPY models models
COPY monitor monitor
COPY src src
RUN /opt/telluria/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11.14-slim-bookworm
# The font is for the Chinese names on the maps in messages.
RUN apt-get update && apt-get install --yes --no-install-recommends fonts-wqy-microhei && rm -rf /var/lib/apt/lists
COPY --from=litestream/litestream:0.5.10 /usr/local/bin/litestream /usr/local/bin/litestream
COPY --from=build /opt/telluria /opt/telluria
RUN useradd --uid 10001 --create-home telluria && install --directory --owner telluria /var/lib/telluria
ENV PATH=/opt/telluria/bin:$PATH NUMBA_CACHE_DIR=/home/telluria/numba
USER telluria
ENTRYPOINT ["telluria"]
CMD ["run", "/var/lib/telluria"]
