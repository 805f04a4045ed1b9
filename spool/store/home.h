#pragma once

#include "spool/base/files.h"

namespace booth {

/// The folder where booth keeps its state.
struct Home {
  Path folder;

  Path spool_file() const { return folder / "spool.db"; }
  Path owners_file() const { return folder / "owners.lock"; }
  Path cache_folder() const { return folder / "cache"; }
};

/// $BOOTH_HOME, or else `booth` under $XDG_STATE_HOME or ~/.local/state.
Result<Home> home_from_environment();

/// Makes what is missing, for its owner's eyes only. A folder that already holds other things keeps
/// its mode. Refuses a spool or cache that belongs to another user.
Status prepare_home(const Home& home);

}  // namespace booth
