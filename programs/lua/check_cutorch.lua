-- Lua Torch: a product by cutorch, and a convolution by cunn. It prints as the C++ programs do.

local function say(key, value)
  io.write(key, ": ", value, "\n")
  io.flush()
end

-- Multiples of 1/8 below 2, which stay exact in the short floats of tensor cores.
local function pattern(stride, ...)
  local at = -1
  return torch.FloatTensor(...):apply(function()
    at = at + 1
    return (at * stride % 29 - 14) / 8
  end)
end

local function require_close(what, gpu, cpu)
  local difference = (gpu:float() - cpu):abs():sum()
  if not (difference <= cpu:clone():abs():sum() / 10000) then
    say("fault", "wrong-numbers")
    error("wrong numbers in " .. what .. ": they differ from the CPU's by " .. difference, 0)
  end
end

local flags = {}
for _, flag in ipairs(arg) do flags[flag] = true end
local has_cunn = not flags["--no-cunn"]

-- `require "cutorch"` starts CUDA, so without a GPU its library is only opened.
local function inspect()
  require "torch"
  for template in package.cpath:gmatch("[^;]+") do
    local path = template:gsub("%?", "libcutorch")
    if io.open(path) then
      assert(package.loadlib(path, "luaopen_libcutorch"))
      for line in io.lines("/proc/self/maps") do
        local mapped = line:match(" (/.*%.so.*)")
        if mapped then say("mapped", mapped) end
      end
      return "cutorch"
    end
  end
  error("module 'libcutorch' not found", 0)
end

local function work()
  require "cutorch"
  if has_cunn then require "cunn" end
  local count = cutorch.getDeviceCount()
  assert(count > 0, "the driver has a GPU, and cutorch sees none")
  for gpu = 1, count do
    say("on", "GPU " .. gpu - 1)
    cutorch.setDevice(gpu)
    local left, right = pattern(7, 24, 32), pattern(11, 32, 16)
    require_close("the product", left:cuda() * right:cuda(), left * right)
    if has_cunn then
      local image, layer = pattern(5, 1, 4, 12, 12), nn.SpatialConvolution(4, 8, 3, 3):float()
      layer.weight:copy(pattern(3, 8, 4, 3, 3))
      layer.bias:zero()
      local expected = layer:forward(image):clone()
      require_close("the convolution", layer:cuda():forward(image:cuda()), expected)
    end
  end
  return (has_cunn and "a product and a convolution match" or "a product matches") ..
    " the CPU's on " .. count .. (count == 1 and " GPU" or " GPUs")
end

local has_passed, said = pcall(flags["--no-gpu"] and inspect or work)
say(has_passed and "ok" or "failed", tostring(said))
os.exit(has_passed and 0 or 1)
