# The portable archive on a bare Debian. This file has not been built: the project's machines have no Docker engine.
# scripts/check-portable tests the same archive in a bare Debian root.
#
#   make portable && docker build -t isobit .
#   docker run --rm --gpus all -v "$PWD:/work" isobit score source.mov encode.mp4
FROM debian:12-slim
ADD build/isobit-*-linux-x86_64.tar.gz /opt/
RUN ln -s /opt/isobit-*/bin/isobit /usr/local/bin/isobit
# NVIDIA's container runtime adds the driver's decoder only if "video" is named.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,video,utility
WORKDIR /work
ENTRYPOINT ["isobit"]
