-- Keeps a low power cap while the replica keeps up, and lifts it for a while when prompts pile up.
parameters = {
  quiet_w = 300,  -- the cap while there is no queue
  queue = 2,      -- waiting requests at which the cap is lifted
  linger_s = 2,   -- how long it stays lifted after that
}

local quiet = { cap_w = parameters.quiet_w }
local lifted_until = {} -- by replica

function govern(replica)
  local now = replica.time_s
  if replica.waiting >= parameters.queue then
    lifted_until[replica] = now + parameters.linger_s
  end
  local left_s = (lifted_until[replica] or 0) - now
  if left_s > 0 then
    return { cap_w = replica.max_cap_w, revisit_s = left_s }
  end
  return quiet
end
