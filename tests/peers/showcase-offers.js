// What showcase.js offers.
import { setTimeout as sleep } from "node:timers/promises";

const words = (text) => ({ type: "text", text });
const say = (value) => ({ content: [words(JSON.stringify(value))] });
const image = { type: "image", mimeType: "image/gif", data: "R0lGODlhAQABAAAAACw=" };
const embedded = (uri) => ({
  type: "resource",
  resource: { uri, mimeType: "text/plain", text: "enclosed" },
});
const chat = (...all) => ({ messages: all.map((content) => ({ role: "user", content })) });

const form = (properties, message = "Fill this in") => ({
  method: "elicitation/create",
  params: { message, requestedSchema: { type: "object", properties } },
});
const name = form({ name: { type: "string" } });
const confirm = form({ ok: { type: "boolean" } });
const sample = { method: "sampling/createMessage", params: { ...chat(words("Hi")), maxTokens: 9 } };
const roots = { method: "roots/list", params: {} };
const asking = (requests) => async ({ ask }) => say(await ask(requests));

const options = ["a", "b", "c"];
const titled = options.map((option) => ({ const: option, title: option.toUpperCase() }));

const changing = (list, change) => ({ announce }) => {
  change();
  announce(`notifications/${list}/list_changed`);
  return say("changed");
};

export const prompts = {
  test_simple_prompt: () => chat(words("Plain")),
  test_prompt_with_arguments: ({ args }) => chat(words(JSON.stringify(args))),
  test_prompt_with_embedded_resource: ({ args }) => chat(embedded(args.resourceUri)),
  test_prompt_with_image: () => chat(image),
  test_input_required_result_prompt: async ({ ask }) =>
    chat(words(JSON.stringify(await ask({ user_context: name })))),
};

export const tools = {
  test_simple_text: () => say("plain"),
  test_image_content: () => ({ content: [image] }),
  test_audio_content: () => ({ content: [{ type: "audio", mimeType: "audio/wav", data: "AAAA" }] }),
  test_embedded_resource: () => ({ content: [embedded("test://enclosed")] }),
  test_multiple_content_types: () => ({ content: [words("All"), image, embedded("test://one")] }),
  test_error_handling: () => ({ ...say("as asked"), isError: true }),
  async test_tool_with_logging({ log, args }) {
    for (const level of ["debug", "info", "info", "error"]) {
      log(level, `${args.who} ${level}`);
      await sleep(args.ms ?? 0);
    }
    return say("logged");
  },
  test_logging_tool: (context) => tools.test_tool_with_logging(context),
  async test_tool_with_progress({ progress, args }) {
    for (const done of [0, 25, 50, 75, 100]) {
      progress(done);
      await sleep(args.ms ?? 0);
    }
    return say("done");
  },

  test_sampling: asking({ sample }),
  test_elicitation: ({ ask, args }) => asking({ reply: form({}, args.message) })({ ask }),
  test_streaming_elicitation: asking({ name }),
  test_elicitation_sep1034_defaults: asking({
    reply: form({
      name: { type: "string", default: "John Doe" },
      age: { type: "integer", default: 30 },
      score: { type: "number", default: 95.5 },
      status: { type: "string", enum: ["active", "inactive", "pending"], default: "active" },
      verified: { type: "boolean", default: true },
    }),
  }),
  test_elicitation_sep1330_enums: asking({
    reply: form({
      untitledSingle: { type: "string", enum: options },
      titledSingle: { type: "string", oneOf: titled },
      legacyEnum: { type: "string", enum: options, enumNames: options },
      untitledMulti: { type: "array", items: { type: "string", enum: options } },
      titledMulti: { type: "array", items: { anyOf: titled } },
    }),
  }),

  test_missing_capability({ abilities }) {
    const data = { requiredCapabilities: { sampling: {} } };
    return abilities.sampling ? say("able") : Promise.reject({ code: -32021, message: "No", data });
  },
  test_input_required_result_elicitation: asking({ user_name: name }),
  test_input_required_result_sampling: asking({ sample }),
  test_input_required_result_list_roots: asking({ roots }),
  test_input_required_result_tampered_state: asking({ confirm }),
  test_input_required_result_multiple_inputs: asking({ name, sample, roots }),
  test_input_required_result_request_state: async ({ ask }) =>
    say(["state-ok", await ask({ confirm })]),
  test_input_required_result_multi_round: async ({ ask }) =>
    say([await ask({ step1: name }), await ask({ step2: confirm })][1]),
  test_input_required_result_capabilities: ({ ask, abilities }) =>
    asking(abilities.elicitation ? { name } : { sample })({ ask }),

  touch: ({ announce, args }) => (announce("notifications/resources/updated", args), say("done")),
  followed: ({ followed }) => say(followed()),
  link: () => ({ content: [{ type: "resource_link", name: "made", uri: "made://just-now" }] }),
  app: () => say("shown"),
  mirrored: ({ args }) => say(args),
};
tools.test_trigger_tool_change = changing("tools", () => {
  tools[`extra_${Object.keys(tools).length}`] = () => say("extra");
});
// It comes and goes, as a prompt that was never reviewed would reach no client.
const spare = () => chat(words("Spare"));
prompts.spare = spare;
tools.test_trigger_prompt_change = changing("prompts", () => {
  if (prompts.spare) delete prompts.spare;
  else prompts.spare = spare;
});

const APP = "ui://showcase/app.html";
const URIS = ["test://static-text", "test://static-binary", "test://watched-resource"];

export function resources(uri) {
  const isKnown = [...URIS, APP, "made://just-now"].includes(uri) || uri.includes("//template/");
  if (!isKnown) throw { code: -32602, message: "Not here", data: { uri } };
  const body = uri.endsWith("binary") ? { blob: image.data } : { text: `Contents of ${uri}` };
  return { contents: [{ uri, mimeType: "text/plain", ...body }], ttlMs: 9, cacheScope: "public" };
}

export const completions = ({ ref, argument }) => ({
  completion: { values: [`${ref.name ?? ref.uri} ${argument.value}`] },
});

const region = { type: "string", "x-mcp-header": "Region" };
const described = (name) => ({ name, description: `The showcase's ${name}` });

export const lists = {
  "tools/list": () => ({
    tools: Object.keys(tools).map((name) => ({
      ...described(name),
      inputSchema: { type: "object", properties: name === "mirrored" ? { region } : {} },
      annotations: { readOnlyHint: true },
      _meta: name === "app" ? { ui: { resourceUri: APP } } : undefined,
    })),
  }),
  "prompts/list": () => ({ prompts: Object.keys(prompts).map(described) }),
  "resources/list": () => ({ resources: URIS.map((uri) => ({ uri, ...described(uri) })) }),
  "resources/templates/list": () => ({
    resourceTemplates: [{ uriTemplate: "test://template/{id}/data", ...described("template") }],
  }),
};
