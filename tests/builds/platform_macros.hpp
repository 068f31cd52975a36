// The common identifiers that windows.h and Xlib define as macros.
#pragma once

// NOLINTBEGIN
#define min(a, b) (((a) < (b)) ? (a) : (b))
#define max(a, b) (((a) > (b)) ? (a) : (b))
#define near
#define far
#define small char
#define interface struct
#define pascal
#define IN
#define OUT
#define ERROR 0
#define DELETE 0
#define OPAQUE 0
#define GetObject GetObjectA
#define None 0L
#define Always 2
#define Success 0
#define Status int
#define Bool int
#define True 1
#define False 0
#define Above 0
#define Below 1
#define Complex 0
#define Convex 2
#define Expose 12
#define Unsorted 0
// NOLINTEND
