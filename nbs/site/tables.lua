-- Marks the tables that end in a column of meanings. On a phone, styles.css stacks their cells.
function Table(tbl)
  local head = tbl.head.rows[1]
  local last = head and pandoc.utils.stringify(head.cells[#head.cells].contents)
  if last == "meaning" then tbl.classes:insert("meanings") end
  return tbl
end
