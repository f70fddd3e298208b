<%/* clusterctl has no conditions. But it replaces a variable's own value in it with `lines` only if there is a value. */%>
# The next lines appear only if "${<% .variable %>:= }" is not empty.
${<% .variable %>/${<% .variable %>:=-}/<% .lines %>}${<% .variable %>:= }
