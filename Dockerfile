FROM golang:1.26.8-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
# Large inputs spill to /tmp, which an empty image lacks.
RUN mkdir -p /image/etc/ssl/certs && mkdir -m 1777 /image/tmp && \
    cp /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ && \
    CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /image/klogspan ./cmd/klogspan

FROM scratch
COPY --from=build /image/ /
USER 65532:65532
ENTRYPOINT ["/klogspan"]
