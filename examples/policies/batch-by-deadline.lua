-- An idle replica gathers requests for as long as the oldest one's TTFT limit can spare.
parameters = {
  spend = 0.6,                  -- the share of slo_ttft that waiting and prefill may use
  prefill_tokens_per_s = 20000, -- a low guess at the replica's speed on prompts
}

function batch(replica)
  assert(replica.slo_ttft_s, "this script needs a deadline; give the workload slo_ttft")
  if replica.running > 0 then
    return -- newcomers join a batch that runs anyway
  end
  local prefill_s = replica.backlog_tokens / parameters.prefill_tokens_per_s
  return { hold_s = parameters.spend * replica.slo_ttft_s - replica.oldest_wait_s - prefill_s }
end
