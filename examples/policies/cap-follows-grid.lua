-- Caps the GPUs in the hours when power is dear or dirty, unless requests have begun to wait.
parameters = {
  signal = "carbon_intensity", -- or "price"
  above = 300,                 -- grams, or money, for a kWh
  lean_w = 300,                -- the cap in those hours
  patience_s = 0.3,            -- a wait for a first token that lifts the cap
}

function govern(replica)
  local rate = replica[parameters.signal]
  if not rate then
    error("this script follows the setting " .. parameters.signal .. "; give it a value")
  end
  local is_lean = rate > parameters.above and replica.oldest_wait_s < parameters.patience_s
  local lean_w = math.max(replica.min_cap_w, math.min(parameters.lean_w, replica.max_cap_w))
  return { cap_w = is_lean and lean_w or replica.max_cap_w, revisit_s = replica.grid_change_s }
end
