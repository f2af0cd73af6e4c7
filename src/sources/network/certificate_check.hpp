#pragma once

#include <memory>
#include <string>

#include "media/gst/ptr.hpp"
#include "sources/network/network_settings.hpp"

namespace edgepipe {

/// Verifies the certificates of a source's servers, during the handshake and so before anything is
/// sent: by its `fingerprint` alone, or else by the host's name and the authorities of its
/// `ca_file` or of the system.
class CertificateCheck {
 public:
  /// Throws if the `ca_file` holds no certificate.
  explicit CertificateCheck(const TlsSettings& settings);

  // Before the element starts.
  void apply_to_souphttpsrc(GstElement* client) const;
  void apply_to_rtspsrc(GstElement* client) const;

  /// Why the latest certificate was refused, with a remedy. Empty if it was not.
  std::string refusal() const;

 private:
  std::shared_ptr<GTlsDatabase> database_;
};

/// Throws unless GLib has its module for TLS.
void require_tls();

}  // namespace edgepipe
