// Usage: node trace_processor.js UI_FOLDER REQUESTS REPLIES
// Runs the importer of Perfetto's user interface, which expects to be a browser's worker. The two
// files hold the messages of its RPC protocol.
const fs = require("fs");
const path = require("path");
const vm = require("vm");

const [folder, requests, replies] = process.argv.slice(2);
const output = fs.openSync(replies, "w");

globalThis.self = globalThis;
globalThis.location = {href: ""};
globalThis.importScripts = () => {};
globalThis.XMLHttpRequest = class {
    open(method, name) {
        this.response = fs.readFileSync(path.join(folder, name));
    }
    send() {}
};
vm.runInThisContext(fs.readFileSync(path.join(folder, "engine_bundle.js"), "utf8"));

const port = {postMessage: (data) => fs.writeFileSync(output, data)};

self.onmessage({data: port});
setImmediate(() => port.onmessage({data: fs.readFileSync(requests)}));
