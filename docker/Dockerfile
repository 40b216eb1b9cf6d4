# From the repository root:
#   docker build -f docker/Dockerfile -t subtext .                     (CPU)
#   docker build -f docker/Dockerfile -t subtext:gpu --target gpu .    (CUDA)
FROM python:3.12-slim AS build
COPY . /src
RUN python -m venv /opt/subtext && /opt/subtext/bin/pip install --no-cache-dir "/src[rasa]"

# CUDA and cuDNN come as wheels, and the NVIDIA Container Toolkit mounts the driver.
FROM build AS build-gpu
RUN /opt/subtext/bin/pip install --no-cache-dir "/src[rasa,gpu]"

FROM python:3.12-slim AS base
RUN useradd --uid 1000 --create-home --home-dir /data subtext
ENV PATH=/opt/subtext/bin:$PATH SUBTEXT_HOME=/data PYTHONUNBUFFERED=1 HEALTH_PORT=8080
USER 1000
WORKDIR /data
# The database and the model cache.
VOLUME /data
# The first start downloads the model.
HEALTHCHECK --start-period=10m --timeout=5s CMD ["python", "-c", \
    "import os, http.client as h; c = h.HTTPConnection('127.0.0.1', int(os.environ['HEALTH_PORT'])); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]
# HTTP on the container's own loopback serves the health check, and nobody outside.
CMD ["subtext", "run", "--http", "127.0.0.1:8080"]

FROM base AS gpu
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
COPY --from=build-gpu /opt/subtext /opt/subtext

FROM base AS cpu
COPY --from=build /opt/subtext /opt/subtext
