-- Keeps long prompts on the last replicas, so that they do not stall the replies to short ones.
parameters = {
  long_tokens = 2000, -- a prompt of this many tokens is long
  long_replicas = 1,  -- how many replicas take them
}

local function least_loaded(pool, first, last)
  local best = first
  for index = first + 1, last do
    if pool[index].requests < pool[best].requests then
      best = index
    end
  end
  return best
end

function route(request, pool)
  local short_replicas = #pool - parameters.long_replicas
  if short_replicas < 1 or short_replicas == #pool then
    return -- there is nothing to divide, so the pool's own router decides
  end
  if request.input_tokens >= parameters.long_tokens then
    return least_loaded(pool, short_replicas + 1, #pool)
  end
  return least_loaded(pool, 1, short_replicas)
end
