// The columns of a splat's row, as in rows.py.
const POSITION = 0u;
const LOG_SCALE = 3u;
const ROTATION = 6u;
const LOGIT = 10u;
const SH_DC = 11u;
// An opacity above 1, which has no logit; −1 for an invalid splat; and otherwise 0.
const OWN_OPACITY = 14u;
const SH_REST = 15u;

// A row of slopes has the same first 14 columns, and then these.
const BY_LOG_ALPHA = 14u;
const BY_COVARIANCE = 15u;
const SHOWN = 21u;
// How many steps of a refit the splat has taken.
const STEPS = 22u;
const BY_SH_REST = 23u;

// Sums that the backward pass keeps for each splat.
const TERMS = 10u;
const LEAST_SHOWN = 0.01;
