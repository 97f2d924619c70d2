// Chooses a frame's colour from theme.css. The shade depends on the function's name, so it is the
// same in every view.

const RUN_SHADES = 4;
const WAIT_SHADES = 2;
/** The relative change at which each deeper shade of "slower" or "faster" begins. */
const CHANGE_STEPS = [0.05, 0.2, 0.5];

/** @param {Identity | undefined} identity @param {boolean} isWaiting */
function frameColour(identity, isWaiting) {
  if (!identity || identity.kind === "host") return "neutral";
  if (identity.kind === "region") return "region";
  const hash = hashText(identity.name) >>> 8;
  return isWaiting ? `wait-${hash % WAIT_SHADES}` : `run-${hash % RUN_SHADES}`;
}

/** @param {number} before @param {number} after */
function changeColour(before, after) {
  const change = Math.abs(after - before) / Math.max(before, after);
  const shade = CHANGE_STEPS.filter((step) => change >= step).length;
  return shade ? `${after > before ? "slower" : "faster"}-${shade}` : "neutral";
}
