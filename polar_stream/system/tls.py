"""Explain a certificate that only Python's strict checks refuse, since curl and Java accept it."""

import ssl

# OpenSSL's codes from X509_V_ERR_INVALID_CA to X509_V_ERR_EC_KEY_EXPLICIT_PARAMS: the certificate is badly formed.
_STRICT = range(79, 95)


def strict_refusal(error: BaseException | None) -> str | None:
    """The cause and the way out, if such a certificate lies behind this error."""
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    if not isinstance(error, ssl.SSLCertVerificationError) or error.verify_code not in _STRICT:
        return None
    return (
        f"certificate verify failed: {error.verify_message}. Python's strict X.509 checks refuse such a certificate, "
        "as they do a CA made by plain `openssl req -x509`. Make the CA with `openssl req -x509 -addext "
        "basicConstraints=critical,CA:TRUE -addext keyUsage=critical,keyCertSign,cRLSign ...`, and sign the server's "
        "certificate with the extensions subjectAltName and authorityKeyIdentifier=keyid"
    )
