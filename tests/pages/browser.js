// One tab of headless Chromium, driven by the DevTools protocol over a pipe.
/* eslint-env node */
"use strict";

const { spawn } = require("child_process");
const { EventEmitter, once } = require("events");
const { pathToFileURL } = require("url");

const FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
  "--disable-background-networking", "--disable-component-update", "--remote-debugging-pipe"];
const KEY_CODES = { Tab: 9, " ": 32, End: 35, Home: 36, ArrowLeft: 37, ArrowRight: 39, ArrowDown: 40 };

class Browser {
  constructor(profile) {
    const asRoot = process.getuid() === 0 ? ["--no-sandbox"] : [];
    this.process = spawn(process.env.CHROMIUM || "chromium",
      [...FLAGS, ...asRoot, `--user-data-dir=${profile}`, "about:blank"],
      { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });
    this.messages = new EventEmitter();
    this.complaints = []; // console errors, exceptions and requests for anything but the page
    this.lastId = 0;
    let unread = "";
    this.process.stdio[4].setEncoding("utf8").on("data", (chunk) => {
      const parts = (unread + chunk).split("\0");
      unread = parts.pop();
      parts.forEach((part) => this.receive(JSON.parse(part)));
    });
  }

  receive(message) {
    const { method, params } = message;
    if (["Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"].includes(method) ||
        (method === "Network.requestWillBeSent" && params.type !== "Document"))
      this.complaints.push(JSON.stringify(params).slice(0, 600));
    this.messages.emit(message.id ? `reply ${message.id}` : method, message);
  }

  async send(method, params = {}) {
    const id = ++this.lastId;
    this.process.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId: this.session })}\0`);
    const [reply] = await once(this.messages, `reply ${id}`);
    if (reply.error) throw new Error(`${method}: ${reply.error.message}`);
    return reply.result;
  }

  async start() {
    const { targetId } = await this.send("Target.createTarget", { url: "about:blank" });
    this.session = (await this.send("Target.attachToTarget", { targetId, flatten: true })).sessionId;
    for (const domain of ["Page", "Runtime", "Log", "Network"]) await this.send(`${domain}.enable`);
    await this.send("Emulation.setFocusEmulationEnabled", { enabled: true });
  }

  async open(path, { width = 1000, scheme = "light", media = "screen", hasScript = true } = {}) {
    await this.send("Emulation.setDeviceMetricsOverride",
      { width, height: 900, deviceScaleFactor: 1, mobile: width < 500 });
    await this.send("Emulation.setEmulatedMedia",
      { media, features: [{ name: "prefers-color-scheme", value: scheme }] });
    await this.send("Emulation.setScriptExecutionDisabled", { value: !hasScript });
    const loaded = once(this.messages, "Page.loadEventFired");
    await this.send("Page.navigate", { url: pathToFileURL(path).href });
    await loaded;
  }

  async evaluate(expression) {
    const { result, exceptionDetails } =
      await this.send("Runtime.evaluate", { expression, returnByValue: true });
    if (exceptionDetails) throw new Error(result.description);
    return result.value;
  }

  async press(key) {
    for (const type of ["keyDown", "keyUp"])
      await this.send("Input.dispatchKeyEvent",
        { type, key, windowsVirtualKeyCode: KEY_CODES[key], text: key === " " ? key : undefined });
  }

  async focus(selector, index = 0) {
    await this.evaluate(`document.querySelectorAll(${JSON.stringify(selector)})[${index}].focus()`);
  }

  // Moves the mouse to the middle of an element, and clicks there if asked.
  async point(selector, { index = 0, clicks = false } = {}) {
    const [x, y] = await this.evaluate(`{
      const element = document.querySelectorAll(${JSON.stringify(selector)})[${index}];
      element.scrollIntoView({ block: "center" });
      const box = element.getBoundingClientRect();
      [box.x + box.width / 2, box.y + box.height / 2];
    }`);
    for (const type of clicks ? ["mouseMoved", "mousePressed", "mouseReleased"] : ["mouseMoved"])
      await this.send("Input.dispatchMouseEvent",
        { type, x, y, button: type === "mouseMoved" ? "none" : "left", clickCount: 1 });
  }

  async screenshot() {
    return Buffer.from((await this.send("Page.captureScreenshot")).data, "base64");
  }

  async close() {
    this.session = undefined;
    await this.send("Browser.close");
  }
}

module.exports = { Browser };
