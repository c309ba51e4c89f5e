// Plays a film: the file itself where the browser can, and otherwise through FFmpeg.

import { h } from "./dom.js";
import { clamp } from "./format.js";
import { frameAddress, frameLoader } from "./pictures.js";
import { stream } from "./stream.js";

/** @typedef {"file" | "ffmpeg" | "missing"} Source */

export class Player {
  video = h("video", { playsinline: true, preload: "auto", disablepictureinpicture: true });
  /** What is shown while a film that goes through FFmpeg is paused. */
  picture = h("img", { alt: "", hidden: true, draggable: "false" });
  /** The time of the picture on screen. It follows `time` as soon as that frame has loaded. */
  shownTime = 0;
  time = 0;
  playing = false;
  /** The film's time at which FFmpeg's stream starts, if one is open. @type {number | null} */
  #streamStart = null;
  #streaming = new AbortController();
  #animation = 0;
  #showFrame;

  /**
   * @param {Film} film
   * @param {Source} source
   * @param {() => void} onchange
   * @param {() => void} onfailed FFmpeg could not read the film
   * @param {AbortSignal} signal
   */
  constructor(film, source, onchange, onfailed, signal) {
    this.film = film;
    this.source = source;
    this.onchange = onchange;
    this.onfailed = onfailed;
    const address = (/** @type {number} */ time) => frameAddress(film.id, time);
    const onshown = (/** @type {number} */ time) => {
      if (this.playing) return;
      this.picture.hidden = false;
      this.shownTime = time;
      onchange();
    };
    this.#showFrame = frameLoader(this.picture, address, onshown, onfailed);
    const { video } = this;
    video.addEventListener("error", () => this.#failed(), { signal });
    video.addEventListener("loadedmetadata", () => video.videoWidth === 0 && this.#failed(), { signal });
    video.addEventListener("playing", () => (this.picture.hidden = true));
    video.addEventListener("seeked", () => this.#follow());
    video.addEventListener("loadeddata", () => this.source === "file" && this.#follow());
    video.addEventListener("ended", () => this.pause());
    if (source === "file") video.src = `film/${film.id}/file`;
    signal.addEventListener("abort", () => {
      cancelAnimationFrame(this.#animation);
      this.#closeStream();
    });
  }

  /** @param {number} time */
  seek(time) {
    this.time = clamp(time, 0, Math.max(0, this.film.duration - 1 / this.film.rate));
    if (this.source === "file") {
      // A little into the frame, so that rounding cannot show the one before.
      this.video.currentTime = this.time + 0.001;
      // Before the film has loaded there is no earlier picture for the boxes to stay on.
      if (this.video.readyState === this.video.HAVE_NOTHING) this.shownTime = this.time;
    } else if (this.playing) {
      this.#openStream();
    } else {
      this.#closeStream();
      if (this.source === "ffmpeg") this.#showFrame(this.time);
    }
    this.onchange();
  }

  /** Without the film, shows a picture kept in the project. @param {string} address @param {number} time */
  showStill(address, time) {
    Object.assign(this.picture, { src: address, hidden: false });
    this.time = this.shownTime = time;
    this.onchange();
  }

  play() {
    if (this.source === "missing") return;
    if (this.time > this.film.duration - 2 / this.film.rate) this.seek(0);
    this.playing = true;
    if (this.source === "ffmpeg" && this.#streamStart === null) this.#openStream();
    else this.#resume();
    const step = () => {
      this.#animation = requestAnimationFrame(step);
      this.#follow();
    };
    cancelAnimationFrame(this.#animation);
    step();
  }

  pause() {
    if (!this.playing) return;
    this.video.pause();
    cancelAnimationFrame(this.#animation);
    this.playing = false;
    this.#follow();
    // A stream that has not begun has no picture to pause on.
    if (this.source === "ffmpeg" && this.video.readyState < this.video.HAVE_CURRENT_DATA)
      this.seek(this.time);
  }

  toggle() {
    if (this.playing) this.pause();
    else this.play();
  }

  #follow() {
    const { video } = this;
    if (!video.seeking && video.readyState >= video.HAVE_CURRENT_DATA) {
      this.time = this.shownTime = (this.#streamStart ?? 0) + video.currentTime;
    }
    this.onchange();
  }

  #resume() {
    // A seek or a pause cancels a pending start; real failures come as error events.
    this.video.play().catch(() => {});
  }

  #openStream() {
    this.#streaming.abort();
    const { signal } = (this.#streaming = new AbortController());
    this.#streamStart = this.time;
    stream(this.video, `film/${this.film.id}/stream?time=${this.time}`, signal).catch(
      () => signal.aborted || this.#failed(),
    );
    this.#resume();
  }

  /** Drops the connection, which ends FFmpeg. */
  #closeStream() {
    this.#streaming.abort();
    this.#streamStart = null;
    this.video.removeAttribute("src");
    this.video.load();
  }

  #failed() {
    if (this.source === "file") {
      this.source = "ffmpeg";
    } else {
      this.pause();
      this.onfailed();
    }
    this.seek(this.time);
  }
}
