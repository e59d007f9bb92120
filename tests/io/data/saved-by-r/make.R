# Writes the invented files of this folder: Rscript make.R. It needs igraph, network and Matrix.
web <- matrix(c(3, 0, 0, 2, 1.5, 0), 2, dimnames = list(c("rose", "S\u00e4lvia"), c("Apis", "007", "NA")))
saveRDS(web, "matrix.rds")
saveRDS(web, "matrix_ascii.rds", ascii = TRUE)
saveRDS(as.data.frame(web), "wide.rds", compress = "xz", version = 2)
saveRDS(as.table(web), "table.rds", compress = "bzip2")
long <- data.frame(
  plant = factor(c("rose", "S\u00e4lvia", "rose")), bee = c("Apis", "007", "NA"),
  visits = c(3, 2, 1.5), date = as.Date("2024-05-02") + c(0, 7, 7),
  time = as.POSIXct("2024-05-02 23:30", tz = "America/Lima") + c(0, 7, 7) * 86400
)
saveRDS(long, "long.rds")
saveRDS(data.frame(from = c(1, 2, 3, 1), to = c(2L, 3L, NA, 3L))[-4, ], "ids.rds")
saveRDS(cbind(c("a", "b", "c"), c("b", "c", "a")), "pairs.rds")
saveRDS(data.frame(ind = 301:303, Turdus = c(5, 0, 1), Sylvia = c(0, 4, 0), Parus = c(1, 0, 6), Sitta = 0:2), "numbered.rds")
stack <- array(1:24, c(2, 3, 4), c(dimnames(web), list(c("May", "June", "July", "August"))))
saveRDS(stack, "stack.rds")
saveRDS(list(north = web, north = 2 * web, more = list(3 * web)), "list.rds")
edges <- data.frame(from = c("a", "b"), to = c("b", "c"))
nodes <- data.frame(id = c("a", "b", "c", "d"), age = c(7L, NA, 9L, 4L))
saveRDS(structure(list(nodes = nodes, links = edges), class = c("Community", "list")), "community.rds")
f <- function(x) x
save(edges, nodes, f, file = "workspace.RData")
square <- matrix(c(0, 1, 1, 1, 0, 0, 1, 0, 0), 3)
saveRDS(igraph::graph_from_adjacency_matrix(square), "igraph.rds")
saveRDS(network::network(square), "network.rds")
saveRDS(Matrix::Matrix(square, sparse = TRUE), "sparse.rds")
saveRDS(as.dist(square), "dist.rds")
