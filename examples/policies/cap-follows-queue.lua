-- Keeps a low power cap while the replica keeps up, and lifts it while prompts pile up.
parameters = {
  quiet_w = 300,         -- the cap while there is no backlog
  backlog_tokens = 4000, -- prompt tokens waiting at which the cap is lifted
  linger_s = 2,          -- how long it stays lifted after the backlog has gone
}

local lifted_until = {} -- by replica

function govern(replica)
  if replica.backlog_tokens >= parameters.backlog_tokens then
    lifted_until[replica.index] = replica.time_s + parameters.linger_s
  end
  local left_s = (lifted_until[replica.index] or 0) - replica.time_s
  if left_s > 0 then
    return { cap_w = replica.max_cap_w, revisit_s = left_s }
  end
  return { cap_w = math.max(replica.min_cap_w, math.min(parameters.quiet_w, replica.max_cap_w)) }
end
