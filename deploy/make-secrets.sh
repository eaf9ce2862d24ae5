#!/bin/sh
# Makes the certificates and the secret that the parts share, in kubectl's current cluster.
# Run it again to renew them. It keeps the authority in FOLDER, which belongs outside version control.
#
#     deploy/make-secrets.sh FOLDER [GATEWAY_NAME_OR_IPV4...]
set -eu
folder=${1:?usage: make-secrets.sh FOLDER [GATEWAY_NAME_OR_IPV4...]}
shift
umask 077
mkdir -p -- "$folder"

for name; do
    case $name in "" | *[!A-Za-z0-9.-]*) echo "make-secrets.sh: '$name' is not a host name" >&2 && exit 1 ;; esac
done

certificate() {
    file=$folder/$1
    shift
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout "$file.key" -out "$file.crt" "$@"
}

issue() {
    owner=$1
    shift
    names=
    for name; do
        case $name in *[!0-9.]*) names=$names,DNS:$name ;; *) names=$names,IP:$name ;; esac
    done
    certificate "$owner" -subj "/CN=pipesight-$owner" -days 825 -CA "$folder/ca.crt" -CAkey "$folder/ca.key" \
        -addext basicConstraints=critical,CA:FALSE -addext extendedKeyUsage=serverAuth \
        -addext "subjectAltName=${names#,}"
}

put() {
    kubectl --namespace pipesight create "$@" --dry-run=client --output yaml |
        kubectl --namespace pipesight apply --server-side --filename -
}

# These two stay as they are, so that old and new pods accept each other during a renewal.
[ -f "$folder/ca.crt" ] || certificate ca -subj /CN=pipesight-ca -days 3650 -addext keyUsage=critical,keyCertSign
[ -s "$folder/secret" ] || openssl rand -hex 32 | tr -d '\n' >"$folder/secret"
[ -f "$folder/webhooks.toml" ] || : >"$folder/webhooks.toml"
issue services features localizer detector
issue gateway gateway gateway.pipesight.svc localhost 127.0.0.1 "$@"

kubectl apply --server-side --filename "$(dirname "$0")/common/namespace.yaml"
put secret generic pipesight-services --from-file="$folder/secret" --from-file="$folder/ca.crt" \
    --from-file=tls.crt="$folder/services.crt" --from-file=tls.key="$folder/services.key"
put secret tls pipesight-gateway-tls --cert="$folder/gateway.crt" --key="$folder/gateway.key"
put secret generic pipesight-webhooks --from-file="$folder/webhooks.toml"
put configmap pipesight-gateway-ca --from-file="$folder/ca.crt"
