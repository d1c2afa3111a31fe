# What programs and well-known servers need in order to work in a sandbox.
# A path may end in a name with `*`. In `env`, `{home}` is the instance's own home.

# For every command to read.
system:
  [/bin, /sbin, /lib, /lib32, /lib64, /usr, /etc, /opt, /proc, /sys, /snap, /nix/store,
   /home/linuxbrew/.linuxbrew, /run/systemd/resolve, /run/resolvconf,
   /run/NetworkManager/resolv.conf, /etc/resolv.conf, /var/cache/fontconfig,
   /System/Library, /Library/Apple, /Library/Developer, /Library/Frameworks, /Library/Fonts,
   /Applications, /private/var/db/timezone, /private/var/select]

devices: [/dev/null, /dev/zero, /dev/full, /dev/random, /dev/urandom]

# Programs try these in passing, and do without. Their refusal is no news.
ambient_sockets: [/run/nscd, /run/dbus, /run/systemd, /var/lib/sss, /run/avahi-daemon, /run/cups]

# Where version managers and installers put things. None of these is a place for credentials.
toolchain:
  [~/.pyenv, ~/.python-version, ~/.nvm, ~/.nodenv, ~/.volta, ~/.asdf, ~/.tool-versions, ~/.rbenv,
   ~/.rustup, ~/.sdkman/candidates, ~/.local/share/fnm, ~/.local/share/mise/installs,
   ~/.local/share/uv/python, ~/.fonts, ~/.local/share/fonts,
   ~/.cache/ms-playwright/chromium*, ~/.cache/ms-playwright/firefox*,
   ~/.cache/ms-playwright/webkit*, ~/.cache/ms-playwright/ffmpeg*,
   ~/Library/Caches/ms-playwright/chromium*, ~/Library/Caches/ms-playwright/firefox*,
   ~/Library/Caches/ms-playwright/webkit*, ~/Library/Caches/ms-playwright/ffmpeg*,
   ~/.cache/puppeteer/chrome*, ~/.cache/puppeteer/firefox]

# Version managers look for these in a command's directory, and in the folders above it.
versions: [.python-version, .tool-versions, .nvmrc, .node-version, .ruby-version]

# A server is known by its package, by its program's name, or by the URL that it is installed from.
servers:
  - names: ["@playwright/mcp", playwright-mcp, mcp-server-playwright]
    labels:
      "*": { untrusted: true, private: false }
      browser_navigate: { to: [url] }
      browser_navigate_back: { to: [] }
      browser_close: { to: [] }
      browser_resize: { to: [] }
      browser_wait_for: { to: [] }
    env:
      PLAYWRIGHT_MCP_OUTPUT_DIR: "{home}/playwright"
      # Chromium's own sandbox needs namespaces, which it cannot make inside ours.
      PLAYWRIGHT_MCP_SANDBOX: "false"
  - names: ["@modelcontextprotocol/server-puppeteer", mcp-server-puppeteer]
    labels:
      "*": { untrusted: true, private: false }
      puppeteer_navigate: { to: [url] }
      puppeteer_screenshot: { to: [] }
    # The one way to turn Chromium's own sandbox off for it. The browser is then headless too.
    env: { DOCKER_CONTAINER: "true" }
  - names: [chrome-devtools-mcp]
    labels:
      "*": { untrusted: true, private: false }
      navigate_page: { to: [url] }
      new_page: { to: [url] }
    args: [--chromeArg=--no-sandbox]
    env: { CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: "1" }
  - names: ["@modelcontextprotocol/server-memory", mcp-server-memory]
    labels:
      "*": { untrusted: false, offline: true, to: [] }
    # It would keep its graph inside its package, which an upgrade replaces.
    env: { MEMORY_FILE_PATH: "{home}/memory.jsonl" }
  - names: [mcp-server-motherduck]
    # Each instance would ask for news of its framework as it starts.
    env: { FASTMCP_CHECK_FOR_UPDATES: "off" }
  - names: [mcp-remote]
    # It signs in by a browser as it starts. That is the operator's sign-in, for all callers.
    write: [~/.mcp-auth]
    has_effects_at_start: true
  - names: [awslabs.*, "https://github.com/awslabs/mcp"]
    read: [~/.aws]
  - names: [mcp-server-kubernetes, kubernetes-mcp-server]
    # Not to write: a context that one caller chose would be everybody's.
    read: [~/.kube/config]
  - names: [serena-agent, "https://github.com/oraios/serena"]
    has_effects_at_start: true
  - names: ["@modelcontextprotocol/server-filesystem", mcp-server-filesystem]
    labels:
      "*": { untrusted: false, offline: true }
      write_file: { to: [], files: [path] }
      edit_file: { to: [], files: [path] }
      create_directory: { to: [], files: [path] }
      move_file: { to: [], files: [source, destination] }
  - names: [mcp-server-git]
    # It has no tool that pushes or fetches.
    labels:
      "*": { untrusted: false, offline: true, to: [] }
  - names:
      - mcp-server-time
      - "@modelcontextprotocol/server-sequential-thinking"
      - mcp-server-sequential-thinking
    labels:
      "*": { untrusted: false, private: false, offline: true, to: [] }
  - names: [mcp-server-fetch]
    labels:
      "*": { untrusted: true, private: false }
      fetch: { to: [url] }
  - names:
      - "@modelcontextprotocol/server-brave-search"
      - "@brave/brave-search-mcp-server"
      - "@upstash/context7-mcp"
      - exa-mcp-server
      - firecrawl-mcp
      - tavily-mcp
    labels:
      "*": { untrusted: true, private: false }
  - names: ["@modelcontextprotocol/server-github", github-mcp-server, gitea-mcp]
    labels:
      "*": { untrusted: true }
  - names:
      - "@modelcontextprotocol/server-gitlab"
      - "@modelcontextprotocol/server-slack"
      - "@notionhq/notion-mcp-server"
      - "@sentry/mcp-server"
      - mcp-atlassian
    labels:
      "*": { untrusted: true }
