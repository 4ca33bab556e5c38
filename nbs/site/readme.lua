-- README.md is made from nbs/index.ipynb but lives one folder up, so its relative paths start with nbs/.
if quarto.doc.is_format("html") then return {} end

local function from_top(path)
  if path:match("^%a+:") or path:match("^#") then return path end
  return path:match("^%.%./(.*)") or "nbs/" .. path
end

return {{
  -- Markdown has no place for the subtitle, so it becomes the first paragraph.
  Pandoc = function(doc)
    if doc.meta.description then doc.blocks:insert(1, pandoc.Para(doc.meta.description)) end
    return doc
  end,
  Link = function(link) link.target = from_top(link.target); return link end,
  Image = function(image)
    if not image.src:match("^index_files/") then image.src = from_top(image.src) end
    return image
  end,
}}
