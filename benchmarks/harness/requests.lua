-- The requests that wrk sends, chosen by the arguments after "--", and the summary line that the harness reads.
-- All requests are built before the run starts, so that building them does not slow wrk.

local VARIANTS = 4000
local shapes = {}

local function cycle(build)
  local requests, index = {}, 0
  for i = 1, VARIANTS do requests[i] = build(i) end
  request = function()
    index = index % VARIANTS + 1
    return requests[index]
  end
end

local function hex(length)
  local digits = {}
  for i = 1, length do digits[i] = string.format("%x", math.random(0, 15)) end
  return table.concat(digits)
end

local function any(choices)
  return choices[math.random(#choices)]
end

function shapes.get() end

function shapes.close()
  wrk.headers["Connection"] = "close"
end

function shapes.post(size)
  wrk.method = "POST"
  wrk.headers["Content-Type"] = "text/plain"
  wrk.body = string.rep("x", tonumber(size))
end

-- With one more header, and a POST of the file if one is named.
function shapes.custom(header, file)
  local name, value = header:match("(.-): (.*)")
  wrk.headers[name] = value
  if file then
    wrk.method = "POST"
    wrk.body = assert(io.open(file, "rb")):read("*a")
  end
end

function shapes.pipelined(depth)
  local batch = string.rep(wrk.format(), tonumber(depth))
  request = function() return batch end
end

function shapes.routes(count)
  cycle(function()
    local route = math.random(0, tonumber(count) - 1)
    return wrk.format("GET", string.format("/api/r%d/%d/items/%s", route, math.random(1000000), hex(8)))
  end)
end

-- 16 headers and about 800 bytes, in the order in which Chrome sends them.
function shapes.browser()
  cycle(function()
    local version = math.random(120, 150)
    local system = any {
      { "Windows", "Windows NT 10.0; Win64; x64" },
      { "macOS", "Macintosh; Intel Mac OS X 10_15_7" },
      { "Linux", "X11; Linux x86_64" },
    }
    return table.concat({
      "GET " .. wrk.path .. " HTTP/1.1",
      "Host: " .. wrk.headers["Host"],
      "Connection: keep-alive",
      string.format('sec-ch-ua: "Chromium";v="%d", "Google Chrome";v="%d", "Not_A Brand";v="24"', version, version),
      "sec-ch-ua-mobile: ?0",
      'sec-ch-ua-platform: "' .. system[1] .. '"',
      "Upgrade-Insecure-Requests: 1",
      string.format("User-Agent: Mozilla/5.0 (%s) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.0.0 Safari/537.36",
        system[2], version),
      "Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,*/*;q=0.8",
      "Sec-Fetch-Site: " .. any { "same-origin", "same-site", "cross-site" },
      "Sec-Fetch-Mode: navigate",
      "Sec-Fetch-User: ?1",
      "Sec-Fetch-Dest: document",
      "Referer: https://example.com/articles/" .. hex(math.random(6, 24)),
      "Accept-Encoding: gzip, deflate, br, zstd",
      "Accept-Language: " .. any { "en-US,en;q=0.9", "de-DE,de;q=0.9,en;q=0.8", "ja,en-US;q=0.9,en;q=0.8" },
      "Cookie: sid=" .. hex(32) .. "; csrf=" .. hex(24) .. "; prefs=" .. hex(math.random(8, 48)),
      "", "",
    }, "\r\n")
  end)
end

function init(args)
  math.randomseed(1)
  shapes[args[1]](args[2], args[3])
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format("summary %d %d %d %d %d", summary.requests, summary.duration, latency:percentile(99),
    errors.status, errors.connect + errors.read + errors.write + errors.timeout))
end
