#pragma once

namespace edgepipe {

/// A service never ends, so its files loop, and its video files are recordings. In a batch each
/// path is that of one file, whatever is in its name.
enum class Purpose { run, serve, batch };

}  // namespace edgepipe
