# SPDX-License-Identifier: GPL-2.0
def inner(count)
  names = {}
  count.times { |i| names[i * 31] = i.to_s }
  names.size
end

puts 'ready'
$stdout.flush
inner(500) while true
