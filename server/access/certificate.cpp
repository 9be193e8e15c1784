#include "access/certificate.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <cerrno>
#include <memory>
#include <system_error>

#include "idx/error.hpp"

namespace idx::server {
namespace {

/// The certificate is pinned, so the name need not be a host's, and holds through any tunnel.
constexpr const char* own_name = "idx-server";
constexpr long day_seconds = 24L * 60 * 60;

struct Free {
  void operator()(BIO* bio) const { BIO_free(bio); }
  void operator()(EVP_PKEY* key) const { EVP_PKEY_free(key); }
  void operator()(X509* certificate) const { X509_free(certificate); }
  void operator()(STACK_OF(X509) * list) const { sk_X509_pop_free(list, X509_free); }
  void operator()(X509_NAME* name) const { X509_NAME_free(name); }
  void operator()(X509_EXTENSION* extension) const { X509_EXTENSION_free(extension); }
  void operator()(X509_STORE* store) const { X509_STORE_free(store); }
  void operator()(X509_STORE_CTX* context) const { X509_STORE_CTX_free(context); }
  void operator()(GENERAL_NAMES* names) const { GENERAL_NAMES_free(names); }
};

template <class T>
using Owned = std::unique_ptr<T, Free>;

void require(bool succeeded) {
  if (succeeded) return;
  const char* reason = ERR_reason_error_string(ERR_get_error());
  throw Error(ErrorCode::internal, std::string("OpenSSL failed: ") + (reason == nullptr ? "no reason given" : reason));
}

template <class T>
Owned<T> own(T* made) {
  require(made != nullptr);
  return Owned<T>(made);
}

std::string written_by(const auto& write) {
  const auto memory = own(BIO_new(BIO_s_mem()));
  require(write(memory.get()) == 1);
  char* text = nullptr;
  const long size = BIO_get_mem_data(memory.get(), &text);
  return {text, static_cast<std::size_t>(size)};
}

std::string pem_of(X509* certificate) {
  return written_by([&](BIO* out) { return PEM_write_bio_X509(out, certificate); });
}

std::string pem_of(EVP_PKEY* key) {
  return written_by(
      [&](BIO* out) { return PEM_write_bio_PrivateKey(out, key, nullptr, nullptr, 0, nullptr, nullptr); });
}

[[noreturn]] void refuse(const std::string& file, const std::string& reason) {
  throw Error(ErrorCode::invalid_argument, file + ": " + reason);
}

Owned<BIO> open_file(const std::string& path) {
  Owned<BIO> file(BIO_new_file(path.c_str(), "r"));
  if (const int cause = errno; !file) {
    throw Error(ErrorCode::io, "cannot read " + path + ": " + std::generic_category().message(cause));
  }
  return file;
}

Owned<STACK_OF(X509)> read_certificates(const std::string& path) {
  const auto file = open_file(path);
  auto all = own(sk_X509_new_null());
  while (X509* next = PEM_read_bio_X509(file.get(), nullptr, nullptr, nullptr)) sk_X509_push(all.get(), next);
  ERR_clear_error();  // The end of the file counts as one.
  if (sk_X509_num(all.get()) == 0) refuse(path, "it holds no certificate; give one in PEM format");
  return all;
}

Owned<EVP_PKEY> read_key(const std::string& path) {
  // A batch job has no terminal at which to ask for a passphrase.
  const auto no_passphrase = [](char*, int, int, void*) { return -1; };
  Owned<EVP_PKEY> key(PEM_read_bio_PrivateKey(open_file(path).get(), nullptr, no_passphrase, nullptr));
  if (!key) refuse(path, "it holds no private key; give one in PEM format, without a passphrase");
  return key;
}

/// From the file's first certificate up to a self-signed one.
Owned<STACK_OF(X509)> verified_chain(STACK_OF(X509) * given, const std::string& path) {
  const auto store = own(X509_STORE_new());
  require(X509_STORE_set_default_paths(store.get()) == 1);
  for (int i = 0; i < sk_X509_num(given); ++i) require(X509_STORE_add_cert(store.get(), sk_X509_value(given, i)) == 1);
  const auto context = own(X509_STORE_CTX_new());
  require(X509_STORE_CTX_init(context.get(), store.get(), sk_X509_value(given, 0), given) == 1);
  require(X509_STORE_CTX_set_purpose(context.get(), X509_PURPOSE_SSL_SERVER) == 1);
  if (X509_verify_cert(context.get()) != 1) {
    refuse(path, std::string(X509_verify_cert_error_string(X509_STORE_CTX_get_error(context.get()))) +
                     "; give a valid server certificate, followed by those of its issuers");
  }
  return own(X509_STORE_CTX_get1_chain(context.get()));
}

std::string text_of(const ASN1_STRING* text) {
  return {reinterpret_cast<const char*>(ASN1_STRING_get0_data(text)),
          static_cast<std::size_t>(ASN1_STRING_length(text))};
}

std::string name_in(X509* certificate, const std::string& path) {
  const Owned<GENERAL_NAMES> names(
      static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(certificate, NID_subject_alt_name, nullptr, nullptr)));
  for (int i = 0; i < sk_GENERAL_NAME_num(names.get()); ++i) {
    const GENERAL_NAME* entry = sk_GENERAL_NAME_value(names.get(), i);
    if (entry->type != GEN_DNS) continue;
    const std::string name = text_of(entry->d.dNSName);
    return name.starts_with("*.") ? own_name + name.substr(1) : name;
  }
  // Clients turn to the subject only where there are no alternative names.
  const X509_NAME* subject = X509_get_subject_name(certificate);
  const int common = X509_NAME_get_index_by_NID(subject, NID_commonName, -1);
  if (names || common < 0) refuse(path, "it names no host; give a certificate with a DNS name");
  return text_of(X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, common)));
}

}  // namespace

Identity self_signed_identity() {
  const auto key = own(EVP_EC_gen("P-256"));
  const auto name = own(X509_NAME_new());
  require(X509_NAME_add_entry_by_txt(name.get(), "CN", MBSTRING_ASC, reinterpret_cast<const unsigned char*>(own_name),
                                     -1, -1, 0) == 1);
  const auto alternative =
      own(X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, (std::string("DNS:") + own_name).c_str()));

  const auto owner = own(X509_new());
  X509* certificate = owner.get();
  require(X509_set_version(certificate, X509_VERSION_3) == 1);
  require(ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) == 1);
  require(X509_set_subject_name(certificate, name.get()) == 1 && X509_set_issuer_name(certificate, name.get()) == 1);
  // A laptop's clock may be behind. The key dies with the server, so a late end costs nothing.
  require(X509_gmtime_adj(X509_getm_notBefore(certificate), -day_seconds) != nullptr);
  require(X509_gmtime_adj(X509_getm_notAfter(certificate), 3650 * day_seconds) != nullptr);
  require(X509_add_ext(certificate, alternative.get(), -1) == 1 && X509_set_pubkey(certificate, key.get()) == 1);
  require(X509_sign(certificate, key.get(), EVP_sha256()) > 0);
  return {pem_of(key.get()), pem_of(certificate), pem_of(certificate), own_name};
}

Identity site_identity(const std::string& certificate_file, const std::string& key_file) {
  const auto chain = verified_chain(read_certificates(certificate_file).get(), certificate_file);
  X509* first = sk_X509_value(chain.get(), 0);
  const auto key = read_key(key_file);
  if (X509_check_private_key(first, key.get()) != 1) refuse(key_file, "it is not the key of " + certificate_file);
  Identity identity{.key = pem_of(key.get()), .chain = "", .trusted = "", .name = name_in(first, certificate_file)};
  for (int i = 0; i < sk_X509_num(chain.get()); ++i) {
    identity.trusted = pem_of(sk_X509_value(chain.get(), i));
    identity.chain += identity.trusted;
  }
  return identity;
}

}  // namespace idx::server
