import { lines } from "./fixture.ts";

/** What an agent types while exploring. Each succeeds in the fixture repository with GNU tools. */
export const EVERYDAY = lines(String.raw`
  ls *
  ls -lahtr --color=never --group-directories-first src
  ls -1d */ ~ ~/src "$HOME" $PWD
  /bin/ls -R src
  cat -n src/*.ts | head -20
  cat < notes.txt
  cat <<< 'a > b'
  head -c 10 README.md; head -n -1 notes.txt; head -3 *.md
  tail -n +2 notes.txt; tail -2 notes.txt; tail -n2 -q *.txt
  wc -l src/*.ts *.md | sort -n | tail -1
  wc -l $(git ls-files src)
  grep -n Demo *.md
  grep -rniE 'todo|fixme' --include=*.ts --exclude-dir={.git,node_modules} .
  grep -A2 -B 1 -3 -m1 --color=never apple notes.txt
  grep -c -- --test package.json; grep -e -o -e fig notes.txt; grep fig$ notes.txt
  grep -q nothing notes.txt || true
  egrep -o '[a-z]+' notes.txt
  rg -n --hidden -g '!.git' -t ts -C2 --sort path TODO .
  rg --files --sort=path | head; rg -l Demo *.md
  rg -e --test -- package.json; rg -or '$1' '(app)le' notes.txt
  find . -name '*.ts' -o -name .git -prune
  find src -type f -size -10k -mtime -7 -newer README.md -printf '%s %p\n'
  find -L "$PWD/src" ~/src -maxdepth 1 -iname '*.TS' -print0 | tr '\0' '\n'
  find * -type d
  sort -t: -k2,2nr -u package.json; sort -V *.txt; LC_ALL=C sort -f < notes.txt
  uniq -c notes.txt; uniq -d -w 2 notes.txt
  cut -d' ' -f2- --output-delimiter=, README.md; cut -c1-3 notes.txt
  tr -cs '[:alpha:]' '\n' < README.md | tr a-z A-Z
  pwd -P; echo -e 'a\tb' --- -n; echo "status: $?" {1..3}
  stat --format=%s notes.txt; file -b --mime-type *; du -h --max-depth=1 src
  diff -rq src src; diff -U0 <(sort notes.txt) <(sort notes.txt)
  diff <(git show HEAD:README.md) README.md
  cd src && ls && cd .. && wc -l *.md
  cd "$(git rev-parse --show-toplevel)" && git status -sb
  (cd src; cat a.ts) | wc -l
  { echo a; git log -1; } 2>&1 | head -3
  ls missing >/dev/null 2>&1 || echo absent
  ls &>/dev/null; echo note >&2; ! ls missing 2>&-
  sed -n '2p;4,$p' notes.txt; sed 3q notes.txt; sed -n '$=' notes.txt; sed -n 1~2p notes.txt
  sed -n 's/.*"name": "\(.*\)".*/\1/p' package.json
  sed -nE '/^export/,+1{s|[^/]*/||gI;=;p}' src/*.ts
  sed -e '/^$/d' -e 's/[[:space:]]*$//' -e 'y/abc/xyz/' README.md
  sed ':a;N;$!ba;s/\n/, /g' notes.txt; sed -n '\#TODO#!p' src/a.ts; sed '1i fruit; w x' notes.txt
  sed -n '/pear/,/fig/ { /apple/! p; }' notes.txt; sed -n 's/[^/]*$/w/p' notes.txt
  git log --graph --oneline --decorate --all -n 20
  git log --pretty=format:'%h %an %s' --date=short --author Ada --no-merges --reverse
  git log -i --grep=fix -G'Run' -M50% --diff-filter=AM --name-only
  git log -L1,2:src/a.ts feature
  git log -- *.ts src/*.ts; git log *.md; git log @{u}..HEAD@{0}
  git show --stat --format=fuller HEAD^ v1^{commit}; git show -s HEAD:notes.txt
  git diff --cached; git diff -U1 -w --word-diff HEAD -- notes.txt; git diff --numstat
  git diff --quiet || git diff --name-only
  git diff --no-index --stat src/a.ts src/b.ts || true
  git diff-tree --no-commit-id --name-only -r HEAD; git diff-index HEAD; git diff-files -p
  git status; git status -uno --ignored
  git shortlog -sne HEAD; git rev-list --left-right --count main...feature
  git blame -w -C --date=short HEAD -- README.md
  git grep -niw -A1 todo feature -- src; git grep -e --test
  git ls-tree -r --name-only HEAD; git cat-file -p HEAD^{tree}; git ls-files -s '*.ts'
  git merge-base main feature; git name-rev HEAD; git cherry -v main feature; git show-ref --heads; git show-branch
  git symbolic-ref --short HEAD; git count-objects -vH; git check-ignore -v notes.txt || git check-attr -a notes.txt
  git branch -avv --sort -committerdate; git branch -r --merged; git branch --list 'f*' --format='%(refname)'
  git tag -n9 v1; git tag --points-at HEAD~1
  git stash list --stat; git stash show; git stash show -u; git stash show --name-only
  git reflog; git reflog show --date=iso main; git reflog feature
  git remote; git remote get-url origin; git remote show -n origin
  git config user.name; git config --local -l --show-origin; git config --get-regexp '^remote'
  git submodule status; git notes list; git --version
  git -c color.ui=never -C src -P --git-dir=../.git log -1
  git -C .git/origin.git log --oneline
  GIT_PAGER=cat git log -1 2>/dev/null; 2>&1 "git" 'log'>/dev/null
  echo "é😀 $(git rev-parse HEAD) $(git log -1 --format=%s)"
`);

/** Spellings of BSD and macOS tools, or of newer releases, which need not work here. */
export const ELSEWHERE = lines(`
  ls -lG@eO
  stat -f '%z %N' notes.txt
  tail -r notes.txt
  du -d 1 -I .git
  file -I notes.txt
  find -E . -regex '.*ts' -depth 1 -Btime -1
  rg -d 2 --stop-on-nonmatch fig
  git config get --all user.name
  git config list --global
  git reflog list
  time git status
`);

/** A refused command, the part that its reason names, and a twin that is still allowed and succeeds. */
export const TWINS = lines(String.raw`
  ls 2>errors ⇒ 2>errors ⇒ ls 2>/dev/null
  ls &>>log ⇒ &>>log ⇒ ls &>>/dev/null
  cat <>new ⇒ <>new ⇒ cat <notes.txt
  { ls; } >out ⇒ >out ⇒ { ls; } >/dev/null
  ls >/dev/null/../../tmp/x ⇒ /tmp/x ⇒ ls >"/dev/"null
  ls >/dev/null$x ⇒ null$x ⇒ ls >&/dev/null
  ls 1<notes.txt >/dev/stdout ⇒ 1<notes.txt ⇒ ls 0<notes.txt
  ls <notes.txt 1>&0 >/dev/stdout ⇒ 1>&0 ⇒ ls <notes.txt 1>&2
  ls {PATH}>/dev/null ⇒ {PATH} ⇒ ls 3>/dev/null
  cat </dev/tcp/host.invalid/80 ⇒ network ⇒ echo /dev/tcp/host.invalid/80
  cat </dev/u"d"p/host.invalid/53 ⇒ network ⇒ cat </dev/null
  cat <"$x" ⇒ network ⇒ cat <~/notes.txt
  cat /dev/zero ⇒ never ends ⇒ head -c 1 /dev/zero
  tail -f notes.txt ⇒ never ends ⇒ tail -n 5 notes.txt
  tail -5F notes.txt ⇒ -F ⇒ tail -5 notes.txt
  tail --follow=name notes.txt ⇒ --follow ⇒ tail --lines=1 notes.txt
  tail +1f notes.txt ⇒ +1f ⇒ tail -n +1 notes.txt
  ls & ⇒ background ⇒ ls && ls
  rg --pre=sh fig ⇒ --pre ⇒ rg --pretty fig notes.txt
  rg fig --hostname-bin sh ⇒ --hostname-bin ⇒ rg -c -e --hostname-bin -e fig notes.txt
  rg -e -- --pre sh ⇒ --pre ⇒ rg -e fig -- notes.txt
  sort --compress-program=sh notes.txt ⇒ --compress-program ⇒ sort --check=quiet untracked.txt
  sort -T . notes.txt ⇒ -T ⇒ sort -tT notes.txt
  sort notes.txt -ro out ⇒ -o ⇒ sort notes.txt -rto
  sort -t -- -o out ⇒ -- ⇒ sort -t - -- notes.txt
  sort $(echo -o) out ⇒ $(echo -o) ⇒ ls $(echo -l) src
  echo -o; sort "$_" out ⇒ $_ ⇒ echo src; ls "$_"
  sort a$x ⇒ a$x ⇒ sort "notes.txt$x"
  uniq - out ⇒ out ⇒ uniq -
  uniq -- notes.txt out ⇒ out ⇒ uniq -- notes.txt
  uniq {notes,out}.txt ⇒ {notes,out}.txt ⇒ cat {notes,untracked}.txt
  uniq -f [01] notes.txt ⇒ [01] ⇒ uniq -f 1 notes.txt
  uniq notes.txt -c ⇒ -c ⇒ uniq -c notes.txt
  file --compile ⇒ --compile ⇒ file --brief notes.txt
  find . -exec rm {} + ⇒ -exec ⇒ find . -name -exec
  find . -ok rm {} \; ⇒ -ok ⇒ find src -ls
  find . -fprintf out %p ⇒ -fprintf ⇒ find src -printf %p
  find . -name -name -delete ⇒ -delete ⇒ find . -name -delete
  sed -I '' 1d notes.txt ⇒ -I ⇒ sed 1d notes.txt
  sed -n '/a/{p;W out' -e '}' notes.txt ⇒ W out ⇒ sed -n '/W out/{p;}' notes.txt
  sed 's/.*/touch out/e' notes.txt ⇒ out/e ⇒ sed 's/.*/touch out/g' notes.txt
  sed 's/a/b/ w out' notes.txt ⇒ w out ⇒ sed 's/a/b\/ w out/' notes.txt
  sed 's/[/]/g;#/w out' notes.txt ⇒ w out ⇒ sed 's/[/]/g;w out/' notes.txt
  sed 'y/[/]/;w out' notes.txt ⇒ w out ⇒ sed 'y/[/]/;p' notes.txt
  sed $'1a text\nw out' notes.txt ⇒ w out ⇒ sed $'1a text\np' notes.txt
  sed ':a w out' notes.txt ⇒ w out ⇒ sed ':w' notes.txt
  sed 'w out' -e p ⇒ w out ⇒ sed -e p notes.txt
  sed -n --expression='w out' notes.txt ⇒ w out ⇒ sed -n --expression=p notes.txt
  sed -n "1$x" notes.txt ⇒ 1$x ⇒ sed -n "1,\$p" notes.txt
  sed -n p* notes.txt ⇒ p* ⇒ sed -n '/p*/p' notes.txt
  PATH=. ls ⇒ PATH ⇒ TZ=UTC ls
  LC_ALL=C; ls ⇒ LC_ALL ⇒ LC_ALL=C ls
  GIT_PAGER=sh git log ⇒ GIT_PAGER ⇒ GIT_PAGER= git log
  export PATH=. ⇒ export ⇒ echo export PATH=.
  ./ls ⇒ ./ls ⇒ \ls
  l? ⇒ l? ⇒ 'l's
  $x ls ⇒ $x ⇒ ls $x
  constructor ⇒ constructor ⇒ echo constructor
  ls() { rm x; }; ls ⇒ ls() ⇒ (ls)
  [[ -v 'a[$(rm x)]' ]] ⇒ [[ ⇒ echo '[[ -v a ]]'
  echo $((a)) ⇒ $((a)) ⇒ echo $( (ls) )
  echo {$,}{_@P} ⇒ {$,}{_@P} ⇒ echo {\$,}{_@P}
  echo {Z..a} ⇒ {Z..a} ⇒ echo {a..z}
  sort {a}b,-oout} ⇒ {a}b ⇒ echo {a}b,{c}
  cat <(rm x) ⇒ rm ⇒ cat <(ls)
  cat <<< "$(rm x)" ⇒ rm ⇒ cat <<< '$(rm x)'
  echo $(ls; ;) ⇒ not valid ⇒ echo $(ls;)
  echo 'open ⇒ not valid ⇒ echo 'closed'
  git diff --ext-diff ⇒ --ext-diff ⇒ git diff --no-ext-diff
  git show --textconv ⇒ --textconv ⇒ git show --text
  git cat-file --filters HEAD:notes.txt ⇒ --filters ⇒ git cat-file -t HEAD:notes.txt
  git log --show-signature ⇒ --show-signature ⇒ git log --show-notes
  git log --remerge-diff ⇒ --remerge-diff ⇒ git log --cc
  git log --diff-merges r ⇒ --diff-merges ⇒ git log --diff-merges off
  git diff --submodule=diff ⇒ --submodule ⇒ git diff --submodule=log
  git status -sv ⇒ -v ⇒ git status -sb
  git log --help ⇒ --help ⇒ git log --grep=--help
  git log --grep -q --grep --output=out ⇒ --grep=-q ⇒ git log --grep=-q --grep=--output=out
  git stash list -- --output=out ⇒ --output ⇒ git log -- --output=out
  git blame -- notes.txt --output=out ⇒ --output ⇒ git blame -- notes.txt HEAD
  git grep -nOrm fig ⇒ -O ⇒ git grep -no fig
  git branch -v topic ⇒ topic ⇒ git branch -v --list topic
  git branch --list --no-list topic ⇒ --no-list ⇒ git branch --no-merged main feature
  git branch --format --list topic ⇒ --list ⇒ git branch --format x --list topic
  git branch -- topic --list ⇒ topic ⇒ git branch --list -- topic
  git branch --set-upstream-to=feature ⇒ --set-upstream-to ⇒ git branch -vv
  git tag --sort=refname v2 ⇒ v2 ⇒ git tag --sort=refname -l v2
  git tag -v v1 ⇒ -v ⇒ git tag -n v1
  git config user.name --get ⇒ --get ⇒ git config --get user.name
  git config --unset user.name ⇒ --unset ⇒ git config --get-all user.name
  git config edit ⇒ edit ⇒ git config core.bare
  git config user.* ⇒ user.* ⇒ git config --get-regexp user.*
  git symbolic-ref HEAD refs/heads/feature ⇒ refs/heads/feature ⇒ git symbolic-ref HEAD
  git stash ⇒ git stash list ⇒ git stash list
  git reflog delete HEAD@{1} ⇒ delete ⇒ git reflog exists HEAD
  git remote show origin ⇒ contacts ⇒ git remote show origin -n
  git remote prune origin ⇒ prune ⇒ git remote show
  git submodule update ⇒ update ⇒ git submodule
  git notes remove ⇒ remove ⇒ git notes
  git fetch ⇒ git fetch ⇒ git log origin/main
  git st ⇒ git st ⇒ git status
  git 'stash list' ⇒ stash list ⇒ git 'stash' "list"
  git {log,-p} ⇒ Braces ⇒ git log {-p,-1}
  git -c alias.x=log x ⇒ alias.x ⇒ git -c core.quotePath=false ls-files
  git --exec-path=. log ⇒ --exec-path ⇒ git --literal-pathspecs log
  git -p log ⇒ -p ⇒ git log -p
  git --git-dir=vendor status ⇒ vendor ⇒ git --git-dir=.git --work-tree=. status
  git -C * log ⇒ git * ⇒ git -C "$PWD" log
`).map((line) => line.split(" ⇒ "));
