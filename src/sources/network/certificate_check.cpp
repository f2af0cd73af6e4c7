#include "sources/network/certificate_check.hpp"

#include <mutex>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace edgepipe {
namespace {

constexpr const char* kTrustKey = "edgepipe-trust";
constexpr const char* kDatabaseKey = "edgepipe-database";

/// It belongs to the database, which a handshake may keep for longer than the check lives.
struct Trust {
  TlsSettings settings;
  std::shared_ptr<GTlsDatabase> authorities;
  std::mutex mutex = {};
  std::string refusal = {};
};

Trust& trust_of(GTlsDatabase* database) {
  return *static_cast<Trust*>(g_object_get_data(G_OBJECT(database), kTrustKey));
}

std::string fingerprint_of(GTlsCertificate* certificate) {
  GByteArray* bytes = nullptr;
  g_object_get(certificate, "certificate", &bytes, nullptr);
  const std::string digits =
      gst::take(g_compute_checksum_for_data(G_CHECKSUM_SHA256, bytes->data, bytes->len));
  g_byte_array_unref(bytes);
  return digits;
}

/// "0A:1B:..."
std::string as_openssl_shows(const std::string& digits) {
  std::vector<std::string> pairs;
  for (std::size_t i = 0; i < digits.size(); i += 2)
    pairs.push_back(gst::take(g_ascii_strup(&digits[i], 2)));
  return join(pairs, ":");
}

std::string certificate_fault(const TlsSettings& settings, GTlsCertificateFlags faults) {
  if (settings.fingerprint) return "is not the one that 'fingerprint' names";
  if ((faults & G_TLS_CERTIFICATE_UNKNOWN_CA) != 0) {
    return settings.ca_file
               ? "is not from an authority in 'ca_file'"
               : "is self-signed, or from an authority that this system does not trust";
  }
  if ((faults & G_TLS_CERTIFICATE_BAD_IDENTITY) != 0) return "is for another name or address";
  if ((faults & (G_TLS_CERTIFICATE_EXPIRED | G_TLS_CERTIFICATE_NOT_ACTIVATED)) != 0)
    return "has expired or is not valid yet, by this machine's date";
  return "is revoked, or too weak";
}

std::string certificate_refusal(const TlsSettings& settings, GTlsCertificateFlags faults,
                                const std::string& fingerprint) {
  return fmt::format("its certificate {}; if it is the camera's own, {}set 'fingerprint: {}'{}",
                     certificate_fault(settings, faults),
                     settings.is_required ? "" : "give the https:// address and ",
                     as_openssl_shows(fingerprint),
                     settings.ca_file ? " in place of 'ca_file'" : "");
}

GTlsCertificateFlags verify_chain(GTlsDatabase* self, GTlsCertificate* chain, const gchar* purpose,
                                  GSocketConnectable* identity, GTlsInteraction* /*interaction*/,
                                  GTlsDatabaseVerifyFlags flags, GCancellable* cancellable,
                                  GError** error) {
  Trust& trust = trust_of(self);
  const std::string fingerprint = fingerprint_of(chain);
  GTlsCertificateFlags faults = G_TLS_CERTIFICATE_UNKNOWN_CA;
  if (trust.settings.fingerprint) {
    if (trust.settings.fingerprint == fingerprint) faults = {};
  } else if (trust.authorities) {
    faults = g_tls_database_verify_chain(trust.authorities.get(), chain, purpose, identity, nullptr,
                                         flags, cancellable, error);
  }
  const std::scoped_lock lock(trust.mutex);
  trust.refusal = faults == 0 ? "" : certificate_refusal(trust.settings, faults, fingerprint);
  return faults;
}

GType verifying_database_type() {
  static const GType kType = g_type_register_static_simple(
      G_TYPE_TLS_DATABASE, "EdgepipeTlsDatabase", sizeof(GTlsDatabaseClass),
      [](gpointer type_class, gpointer /*data*/) {
        static_cast<GTlsDatabaseClass*>(type_class)->verify_chain = verify_chain;
      },
      sizeof(GTlsDatabase), nullptr, GTypeFlags{});
  return kType;
}

GTlsDatabase* load_authorities(const std::string& file) {
  const std::string path = std::filesystem::absolute(file);
  GError* failure = nullptr;
  GList* certificates = g_tls_certificate_list_new_from_file(path.c_str(), &failure);
  const bool has_any = certificates != nullptr;
  g_list_free_full(certificates, g_object_unref);
  GTlsDatabase* authorities = has_any ? g_tls_file_database_new(path.c_str(), &failure) : nullptr;
  const gst::Ptr<GError> error(failure);
  if (authorities != nullptr) return authorities;
  throw Error(fmt::format(
      "cannot read the ca_file '{}': {}", file,
      error ? error->message
            : "it holds no certificate in PEM; 'openssl x509 -inform der' converts one"));
}

/// rtspsrc asks its `tls-database` only about certificates that the system has refused, so any
/// public authority could pass a pin by. Our `tls-interaction` brings the database along instead.
void take_database_from_interaction(GTlsConnection* connection, GParamSpec* /*property*/) {
  GTlsInteraction* interaction = g_tls_connection_get_interaction(connection);
  if (interaction == nullptr) return;
  if (gpointer database = g_object_get_data(G_OBJECT(interaction), kDatabaseKey))
    g_tls_connection_set_database(connection, G_TLS_DATABASE(database));
}

/// GLib resumes the session of any earlier connection to the server, whoever trusted that. It then
/// asks the database, but carries on whatever the answer.
void hang_up_if_refused(GTlsConnection* connection, GParamSpec* /*property*/) {
  GTlsDatabase* database = g_tls_connection_get_database(connection);
  if (database == nullptr || G_OBJECT_TYPE(database) != verifying_database_type() ||
      g_tls_connection_get_peer_certificate_errors(connection) == 0)
    return;
  GIOStream* stream = nullptr;
  g_object_get(connection, "base-io-stream", &stream, nullptr);
  g_socket_shutdown(g_socket_connection_get_socket(G_SOCKET_CONNECTION(stream)), TRUE, TRUE,
                    nullptr);
  g_object_unref(stream);
}

/// The elements keep their connections to themselves, so these can be reached only as they are
/// made.
void watch_tls_connections() {
  GObjectClass* type = G_OBJECT_CLASS(
      g_type_class_ref(g_tls_backend_get_client_connection_type(g_tls_backend_get_default())));
  static const auto kOriginal = type->constructed;
  type->constructed = [](GObject* connection) {
    kOriginal(connection);
    g_signal_connect(connection, "notify::interaction", G_CALLBACK(take_database_from_interaction),
                     nullptr);
    g_signal_connect(connection, "notify::peer-certificate-errors", G_CALLBACK(hang_up_if_refused),
                     nullptr);
  };
}

}  // namespace

void require_tls() {
  if (g_tls_backend_supports_tls(g_tls_backend_get_default()) == FALSE)
    throw Error("GLib has no TLS; install the package glib-networking");
}

CertificateCheck::CertificateCheck(const TlsSettings& settings)
    : database_(G_TLS_DATABASE(g_object_new(verifying_database_type(), nullptr)), g_object_unref) {
  if (settings.is_required) require_tls();
  static std::once_flag first;
  std::call_once(first, watch_tls_connections);
  GTlsDatabase* authorities = settings.ca_file
                                  ? load_authorities(*settings.ca_file)
                                  : g_tls_backend_get_default_database(g_tls_backend_get_default());
  g_object_set_data_full(
      G_OBJECT(database_.get()), kTrustKey,
      new Trust{settings, authorities != nullptr
                              ? std::shared_ptr<GTlsDatabase>(authorities, g_object_unref)
                              : nullptr},
      [](gpointer held) { delete static_cast<Trust*>(held); });
}

void CertificateCheck::apply_to_souphttpsrc(GstElement* client) const {
  g_object_set(client, "tls-database", database_.get(), nullptr);
}

void CertificateCheck::apply_to_rtspsrc(GstElement* client) const {
  const std::shared_ptr<void> interaction(g_object_new(G_TYPE_TLS_INTERACTION, nullptr),
                                          g_object_unref);
  g_object_set_data_full(G_OBJECT(interaction.get()), kDatabaseKey, g_object_ref(database_.get()),
                         g_object_unref);
  g_object_set(client, "tls-interaction", interaction.get(), nullptr);
}

std::string CertificateCheck::refusal() const {
  Trust& trust = trust_of(database_.get());
  const std::scoped_lock lock(trust.mutex);
  return trust.refusal;
}

}  // namespace edgepipe
