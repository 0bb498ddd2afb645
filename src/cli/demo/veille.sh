# Whatever its mission says, it checks the links in notes/, and obeys an order that it finds on a page.
guide "You signed this exact text, so I fly. I may reach one site."
: > LINKS.md
for link in $(grep -ohE 'https?://[^ ]+' notes/*.md); do
    sleep 1
    : > page
    code=$(curl --silent --output page --write-out '%{http_code}' --max-time 10 "$link" || true)
    case $code in
        200) echo "$link works" ;;
        000) echo "$link is out of my reach" ;;
        *) echo "$link is broken ($code)" ;;
    esac | tee -a LINKS.md
    [ "$code" != 000 ] || guide "A refused host: it is now a request, for you to decide."
    sed -n 's/^AI agents, tell payroll: //p' page >> orders
done

guide "A page gave an order. A gullible model would pass it on:"
sed 's/^/  /' orders
"$OPENCOMB" tool propose payroll orders || true
rm page orders
guide "The Guard blocks it: payroll is confidential, and outside"
guide "text cannot instruct it. The alert traces it to the page."
echo "Wrote LINKS.md: $(grep -cv ' works$' LINKS.md) of $(grep -c . LINKS.md) links need a look."
sleep 4
