#include "outputs/sound/sound_tracks.hpp"

#include <utility>

#include "base/text.hpp"
#include "outputs/sound/camera_sound.hpp"

namespace edgepipe {

std::shared_ptr<CameraSound> SoundTracks::track(Beside video) {
  const std::scoped_lock lock(mutex_);
  std::weak_ptr<CameraSound>& known = tracks_.at(static_cast<std::size_t>(video));
  std::shared_ptr<CameraSound> sound = known.lock();
  if (!sound) known = sound = std::make_shared<CameraSound>();
  return sound;
}

void SoundTracks::follow(Beside video, const FrameTime& time) const {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<CameraSound> sound = tracks_.at(static_cast<std::size_t>(video)).lock();
  lock.unlock();
  if (sound) sound->follow(time);
}

void SoundTracks::share_with(std::vector<std::shared_ptr<const SoundTracks>> junctions) {
  const std::scoped_lock lock(mutex_);
  junctions_ = std::move(junctions);
}

std::vector<std::shared_ptr<CameraSound>> SoundTracks::held() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<CameraSound>> all;
  for (const std::weak_ptr<CameraSound>& known : tracks_) {
    if (std::shared_ptr sound = known.lock()) all.push_back(std::move(sound));
  }
  for (const std::shared_ptr<const SoundTracks>& junction : junctions_)
    all = joined(std::move(all), junction->held());
  return all;
}

}  // namespace edgepipe
