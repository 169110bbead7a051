local renew_interval = ARGV[3]
local due = math.max(NOW - renew_interval, redis.call('HGET', META, 'epoch_at') or 0)
local forms = {}
for at = 4, #KEYS do
  local key, id = KEYS[at], ARGV[at]
  local form, result = unpack(redis.call('HMGET', key, 'form', 'result'))
  local used_at = form and redis.call('ZSCORE', BY_USE, id)
  -- A write that fails must not keep a model's history from its forms.
  if form and not used_at then
    pcall(index, key, id, NOW)
  elseif form and tonumber(used_at) <= due then
    redis.pcall('ZADD', BY_USE, NOW, id)
  end
  forms[at - 3] = form and { form, result or '' }
end
return forms
