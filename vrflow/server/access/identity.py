"""What a server keeps so that it is the same one after a restart: certificate, join codes, ZeroMQ key."""

import datetime
import hmac
import secrets
import socket
import ssl
from ipaddress import ip_address
from pathlib import Path

import msgspec
import zmq
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from vrflow.assets import user_folder
from vrflow.errors import InputError
from vrflow.files import replacing
from vrflow.protocol.certificate_check import check_code

ROLES = ("viewer", "trainee", "instructor", "sensor")
CODE_LENGTH = 6
CODE_ALPHABET = "23456789abcdefghjkmnpqrstuvwxyz"  # none that look alike
_VALID_DAYS = 820  # Apple's systems refuse a certificate that lasts over 825


class Secrets(msgspec.Struct, frozen=True):
    codes: dict[str, str]  # by role
    curve_secret: bytes  # Z85

    @property
    def udp_code(self) -> str:
        """Datagrams carry it in clear, so it opens nothing else, and no other code follows from it."""
        digest = hmac.digest(self.curve_secret, self.codes["sensor"].encode(), "sha256")
        return "".join(CODE_ALPHABET[byte % len(CODE_ALPHABET)] for byte in digest[:CODE_LENGTH])

    def __repr__(self) -> str:
        return "Secrets(...)"


def _folder() -> Path:
    folder = user_folder("data") / "lan"
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def _write_privately(path: Path, content: bytes) -> None:
    with replacing(path) as partial:
        partial.touch(mode=0o600)
        partial.write_bytes(content)


def _new_codes() -> dict[str, str]:
    codes: set[str] = set()
    while len(codes) < len(ROLES):
        codes.add("".join(secrets.choice(CODE_ALPHABET) for _ in range(CODE_LENGTH)))
    return dict(zip(ROLES, codes, strict=True))


def load_secrets(new_codes: bool = False) -> Secrets:
    path = _folder() / "secrets.json"
    if not path.exists():
        kept = Secrets(_new_codes(), zmq.curve_keypair()[1])
    else:
        try:
            kept = msgspec.json.decode(path.read_bytes(), type=Secrets)
        except msgspec.DecodeError:
            raise InputError(f"{path} is damaged; delete it to get new join codes") from None
        if kept.codes.keys() != set(ROLES) or any(len(code) < CODE_LENGTH for code in kept.codes.values()):
            raise InputError(f"{path} needs a code of at least {CODE_LENGTH} characters for each role")
        if not new_codes:
            return kept
        kept = Secrets(_new_codes(), kept.curve_secret)
    _write_privately(path, msgspec.json.encode(kept))
    return kept


def own_certificate(address: str) -> Path:
    """A self-signed certificate and its key in one file. Clients pin it, so it is kept until it expires."""
    path = _folder() / "certificate.pem"
    now = datetime.datetime.now(datetime.UTC)
    if path.exists() and read_certificate(path).not_valid_after_utc > now:
        return path
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "vrflow")])
    names: list[x509.GeneralName] = [x509.IPAddress(ip_address(address))]
    if (host := socket.gethostname()).isascii():
        names.append(x509.DNSName(host))
    start = now - datetime.timedelta(days=2)  # a headset's clock may be behind
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + datetime.timedelta(days=_VALID_DAYS))
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    _write_privately(path, certificate.public_bytes(pem) + private)
    return path


def read_certificate(path: Path) -> x509.Certificate:
    try:
        return x509.load_pem_x509_certificate(path.read_bytes())
    except (ValueError, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it holds no PEM certificate"
        raise InputError(f"cannot use the certificate {path}: {cause}") from None


def certificate_check(path: Path) -> str:
    return check_code(read_certificate(path).public_bytes(serialization.Encoding.DER))


def tls_context(certificate: Path, key: Path | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    # A client that reads a ticket on one thread while it writes on another may lose its first request.
    context.num_tickets = 0
    try:
        context.load_cert_chain(certificate, key, password="")  # with none, OpenSSL would prompt
    except OSError:
        raise InputError(
            f"{key or certificate} holds no unencrypted PEM key for the certificate; name it with --key"
        ) from None
    return context
