// Feeds FFmpeg's output to a video element. Safari would not play it from a plain address, having no ranges.

const SECONDS_AHEAD = 10;
const WAIT_MILLISECONDS = 250;
const CONTAINERS = { mp4: 'video/mp4; codecs="avc1.42E01F"', webm: 'video/webm; codecs="vp8"' };

/** @param {EventTarget} target @param {string} type */
function once(target, type) {
  return new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));
}

/**
 * The first stream that both the browser and this build of FFmpeg have the codecs for.
 * @param {string} address
 * @param {AbortSignal} signal
 */
async function open(address, signal) {
  for (const [container, type] of Object.entries(CONTAINERS)) {
    if (!MediaSource.isTypeSupported(type)) continue;
    const response = await fetch(`${address}&container=${container}`, { signal });
    const reader = response.ok ? response.body?.getReader() : undefined;
    const first = (await reader?.read())?.value;
    if (reader && first) return { type: response.headers.get("Content-Type") ?? type, reader, first };
  }
  throw new Error("FFmpeg could not play this part of the film.");
}

/**
 * Streams until the film ends or `signal` stops it, which ends FFmpeg too.
 * @param {HTMLVideoElement} video
 * @param {string} address
 * @param {AbortSignal} signal
 */
export async function stream(video, address, signal) {
  const source = new MediaSource();
  const url = (video.src = URL.createObjectURL(source));
  const opened = Promise.all([open(address, signal), once(source, "sourceopen")]);
  const [{ type, reader, first }] = await opened.finally(() => URL.revokeObjectURL(url));
  const buffer = source.addSourceBuffer(type);
  const ahead = () =>
    buffer.buffered.length > 0 ? buffer.buffered.end(buffer.buffered.length - 1) - video.currentTime : 0;
  /** @type {typeof first | undefined} */
  let chunk = first;
  while (chunk) {
    buffer.appendBuffer(chunk);
    await once(buffer, "updateend");
    // While nothing is read, FFmpeg waits.
    while (ahead() > SECONDS_AHEAD) await new Promise((resolve) => setTimeout(resolve, WAIT_MILLISECONDS));
    chunk = (await reader.read()).value;
  }
  source.endOfStream();
}
