-- The keys of each further result follow those of the first.
local found = {}
for at = 2, #ARGV do
  found[at - 1] = has_result(ARGV[at], KEYS[2 * at + 1], KEYS[2 * at + 2], ARGV[1]) and 1 or 0
end
return found
