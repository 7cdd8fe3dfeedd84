# Faust has no wheel for Linux on arm64, so the install runs where there is a compiler. The image keeps none.
FROM python:3.14-trixie AS build
RUN --mount=type=bind,target=/source sh /source/deploy/install.sh /opt/polar-stream

FROM python:3.14-slim-trixie
COPY --from=build /opt/polar-stream /opt/polar-stream
RUN useradd --uid 10001 --create-home --home-dir /data polar && chown polar /opt/polar-stream/models

ENV PATH=/opt/polar-stream/bin:$PATH
ENV POLAR_STREAM_CACHE=/opt/polar-stream/models
ENV POLAR_STREAM_METRICS=0.0.0.0:9464
ENV PYTHONUNBUFFERED=1

USER 10001
WORKDIR /data
EXPOSE 9464
HEALTHCHECK --start-period=60s --interval=30s --timeout=10s CMD ["python", "-m", "polar_stream.outputs.telemetry.probe"]
ENTRYPOINT ["polar-stream"]
CMD ["--help"]
