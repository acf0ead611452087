# Any image with Python 3.11 or later and its venv module will do. Pin yours by digest.
ARG BASE_IMAGE=python:3.11-slim

FROM ${BASE_IMAGE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /src
COPY requirements/build.txt requirements/runtime.txt requirements/
RUN python3 -m venv /opt/build \
 && /opt/build/bin/pip install --require-hashes -r requirements/build.txt \
 && python3 -m venv --without-pip /opt/routekeeper \
 && /opt/build/bin/pip --python /opt/routekeeper install --require-hashes -r requirements/runtime.txt
COPY pyproject.toml README.md ./
COPY operator operator
RUN /opt/build/bin/hatchling build --target wheel \
 && /opt/build/bin/pip --python /opt/routekeeper install --no-deps --no-index dist/*.whl

FROM ${BASE_IMAGE}
LABEL org.opencontainers.image.title="routekeeper" \
      org.opencontainers.image.description="Builds, diagnoses, repairs and proves Kubernetes HTTP routes"
COPY --from=build /opt/routekeeper /opt/routekeeper
ENV PATH=/opt/routekeeper/bin:/usr/local/bin:/usr/bin:/bin PYTHONUNBUFFERED=1 PYTHONDONTWRITEBYTECODE=1
# The user has no entry in /etc/passwd, and the Kubernetes client cannot be imported without a home.
ENV HOME=/nonexistent
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["routekeeper"]
CMD ["run"]
