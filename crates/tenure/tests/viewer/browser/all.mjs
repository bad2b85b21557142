// The browser tests, in one process so that they share one Chromium. `scripts/test browser` runs them.

import './recording.mjs';
import './dumps.mjs';
import './objects.mjs';
import './place.mjs';
import './text.mjs';
import './query.mjs';
import './live.mjs';
