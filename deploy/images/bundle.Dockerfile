# One bundle, for servers and boards alike. The build's context is the bundle's folder.
FROM busybox:1.37
COPY --chown=10001:10001 manifest.json *.onnx /image/
USER 10001:10001
CMD ["cp", "-Rf", "/image/.", "/bundle"]
