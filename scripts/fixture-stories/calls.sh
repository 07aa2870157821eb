# Turns and calls, with ignored files, a nested repository, a backup and a global set-up.
git init -q -b main --template=
printf '.env\nbuild/\n*.db*\n' >.gitignore
seq 20 >a.txt
git add -A && git commit -qm "First commit"
git init -q -b main --template= lib
(cd lib && echo committed >f && git add f && git commit -qm "First commit")
echo KEY=first >.env && chmod 600 .env
printf 'SQLite format 3\0rows' >app.db && echo log >app.db-wal
mkdir build && echo built >build/named.js
git checkpoint init --global --agent claude

prompt "Edit two files"
edit a.txt "sed -i s/^2$/agent/ a.txt"
echo "by hand" >mine.txt
edit build/named.js "echo patched >build/named.js"
shell ls
shell "echo new >new.txt"
stop

prompt "Work in the library"
shell "echo agent >lib/f"
stop

prompt "Tidy up"
shell "rm .env app.db app.db-wal"
stop

prompt "A mistake"
shell "echo wrong >new.txt; echo wrong >lib/f; echo wrong >build/named.js"
stop
git checkpoint undo

prompt "Still at work"
send PreToolUse '"tool_name":"Bash","tool_input":{"command":"make"},"tool_use_id":"open"'
